#pragma once

#include <optional>

#include "core/tensor/tensor.h"

/// Movements that are composed of those in movement.h. Any element type.
namespace graphstep::kernels {

/// One item of a NumPy subscript.
struct Subscript {
    enum class Kind { Range, Index, NewAxis, Ellipsis };

    Kind kind = Kind::Range;
    std::optional<std::int64_t> begin;  ///< None for an open end, and for the first position of an Index.
    std::optional<std::int64_t> end;
    std::int64_t step = 1;
};
[[nodiscard]] Tensor subscripted(const Tensor& data, const std::vector<Subscript>& items);

/// `blocks` has a positive size for each axis, and 1 for the first. Positions within a block become the slowest part
/// of that axis. The other extents must be multiples of their blocks.
[[nodiscard]] Tensor spaceToBatch(const Tensor& data, const Shape& blocks);
[[nodiscard]] Tensor batchToSpace(const Tensor& data, const Shape& blocks);

/// A copy of `data` with `update` in the block that begins at `starts`, which is moved to lie inside.
[[nodiscard]] Tensor withBlock(const Tensor& data, const Tensor& update, const Shape& starts);

}  // namespace graphstep::kernels

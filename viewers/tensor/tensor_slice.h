#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor/tensor.h"

namespace graphstep {

/// A plane through a tensor of any rank: two axes run along rows and columns, and the others stand at an index.
struct TensorSlice {
    static constexpr int noAxis = -1;

    Tensor tensor;
    int rowAxis = noAxis;
    int columnAxis = noAxis;
    int channelAxis = noAxis;  ///< What tiles and colour components run along.
    Shape index;               ///< One for each axis; those of the row and column axes are ignored.

    /// The plane of the last two axes that are longer than 1, apart from the axis of `channels`. If that is not
    /// known, a shape such as [1,56,56,64] or [1,240,320,3] has them last.
    [[nodiscard]] static TensorSlice of(Tensor tensor, std::optional<std::int64_t> channels = {});
    /// The same tensor with an axis of 3 or 4 as its channels, first (CHW) or last (HWC). Has no channels if none fits.
    [[nodiscard]] TensorSlice asPicture() const;

    /// The axis that per-channel statistics run along: a matrix has no channels, so its rows stand in.
    [[nodiscard]] int statisticsAxis() const { return channelAxis != noAxis ? channelAxis : rowAxis; }
    /// 1 for noAxis.
    [[nodiscard]] std::int64_t extent(int axis) const { return axis == noAxis ? 1 : tensor.shape()[axis]; }
    [[nodiscard]] std::int64_t stride(int axis) const;
    [[nodiscard]] std::int64_t rows() const { return tensor.size() == 0 ? 0 : extent(rowAxis); }
    [[nodiscard]] std::int64_t columns() const { return tensor.size() == 0 ? 0 : extent(columnAxis); }
    /// The row-major position in the tensor of a cell of the plane.
    [[nodiscard]] std::int64_t flat(std::int64_t row, std::int64_t column) const;
    /// Where the element at a row-major position lies along an axis; 0 for noAxis.
    [[nodiscard]] std::int64_t coordinate(std::int64_t flat, int axis) const;

    /// Gives one of the three axis members to `axis`; a member that had it takes the old one in exchange.
    void assign(int TensorSlice::* role, int axis);
};

}  // namespace graphstep

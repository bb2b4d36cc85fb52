#pragma once

#include <functional>
#include <optional>

#include "core/tensor/tensor.h"
#include "executors/kernels/hot/gemm.h"
#include "executors/kernels/window.h"

/// What matrix products and convolutions share.
namespace graphstep::kernels {

/// An operand of a product, which stands for its values less a zero point of their type that broadcasts to them.
struct Factor {
    Tensor values;
    std::optional<Tensor> zeroPoint;

    /// Integers come as I32 unless they are I64, and floats in their compute type.
    [[nodiscard]] Tensor centred() const;
    [[nodiscard]] Factor transposed(const Shape& permutation) const;
};

/// A factor that the kernels for bytes can take as it is.
struct ByteFactor {
    /// Nothing unless there are integers of one byte, whose zero point varies along no axis but `axis`.
    [[nodiscard]] static std::optional<ByteFactor> of(const Factor& factor, std::int64_t axis);

    [[nodiscard]] hot::ByteCoding codingFrom(std::int64_t position) const { return {isSigned, &zeros[position]}; }

    bool isSigned;
    std::vector<std::int32_t> zeros;  ///< For each position on the axis.
};

/// Rows of `depth` bytes, each filled up as hot::multiply() wants them.
[[nodiscard]] Tensor inWholeWords(const Tensor& bytes, std::int64_t depth);

/// The float type, if any, that holds every sum of `depth` products of these integers exactly; otherwise Unknown.
[[nodiscard]] DType exactProductType(const Tensor& a, const Tensor& b, std::int64_t depth);

struct Tile {
    std::int64_t item;
    Interval rows;
    Interval columns;
};
inline constexpr std::int64_t widestTile = 256;

/// Covers `items` products of this size with tiles, in parallel.
void forEachTile(std::int64_t items, hot::GemmSize size, const std::function<void(const Tile&)>& visit);

}  // namespace graphstep::kernels

#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "executors/diff/sides/pass.h"

namespace graphstep::diff {

/// How a tensor of B is turned into the form of its partner in A.
struct LineUp {
    std::optional<Quantization> dequantize;
    Shape permutation;  ///< Of its axes longer than 1; empty to keep the order.
    std::optional<Shape> shape;
    std::optional<Quantization> quantize;  ///< A's, into `codeType`.
    DType codeType = DType::Unknown;

    [[nodiscard]] Value operator()(const Value& b) const;
    /// Only the transposition and the new shape.
    [[nodiscard]] Tensor rearranged(const Tensor& b) const;
    /// The elements at these positions of the result, at a cost that follows their number where it can.
    [[nodiscard]] std::vector<double> at(const Tensor& b, std::span<const std::int64_t> positions) const;
    /// "dequantised, transposed", or nothing.
    [[nodiscard]] std::string describe() const;
};

/// The way from shape `b` to shape `a` that moves the channels from the last axis to the second, or back.
[[nodiscard]] std::optional<LineUp> channelMove(const Shape& a, const Shape& b);

/// The same into the layout `wanted`, if that leaves the shape as it is because channels, rows and columns are as many.
[[nodiscard]] std::optional<LineUp> hiddenChannelMove(const Shape& shape, TensorLayout wanted);
[[nodiscard]] bool areEqual(const Quantization& a, const Quantization& b);
/// One has its channels first and the other last.
[[nodiscard]] bool areOpposite(TensorLayout a, TensorLayout b);

/// The ways to give a tensor of shape `b` the shape `a`, the likeliest first. Equal shapes have only the identity,
/// so that a wrong transposition is never explained away. None if the sizes differ.
[[nodiscard]] std::vector<LineUp> lineUps(const Shape& a, const Shape& b);

/// The same for two values, also bringing B's numbers to A's quantisation, or out of its own.
[[nodiscard]] std::vector<LineUp> lineUps(const Pass& a, ValueId idA, const Shape& shapeA, const Pass& b, ValueId idB);

}  // namespace graphstep::diff

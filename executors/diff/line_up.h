#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executors/diff/pass.h"
#include "executors/kernels/quantize.h"

namespace graphstep::compare {

/// How a tensor of B is turned into the form of its partner in A.
struct LineUp {
    std::optional<kernels::Quantization> dequantize;
    Shape permutation;  ///< Of its axes longer than 1; empty to keep the order.
    std::optional<Shape> shape;

    [[nodiscard]] Value operator()(const Value& b) const;
    /// "dequantised, transposed", or nothing.
    [[nodiscard]] std::string describe() const;
};

/// The ways to give a tensor of shape `b` the shape `a`, the likeliest first. Equal shapes have only the identity,
/// so that a wrong transposition is never explained away. None if the sizes differ.
[[nodiscard]] std::vector<LineUp> lineUps(const Shape& a, const Shape& b);

/// The scale and zero point of an integer tensor, if the nodes around it show them.
[[nodiscard]] std::optional<kernels::Quantization> quantizationOf(const Pass& pass, ValueId id);

}  // namespace graphstep::compare

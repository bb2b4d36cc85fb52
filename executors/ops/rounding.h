#pragma once

#include <optional>

#include "core/graph/node_view.h"

// Where a node rounds, and by how much. Each function gives none if an operand is not at hand or is invalid.
namespace graphstep {

/// The evenly spaced values that a quantiser can give. Each tensor is F32 and broadcasts to the node's result.
/// They are real values, or the stored integers where the result has no ValueInfo::quantization (TOSA's RESCALE).
struct Grid {
    Tensor step;
    Tensor lowest;
    Tensor highest;
    /// The inputs beyond which it clips. They are `lowest` and `highest` unless the node also maps one range onto
    /// another, as a FakeQuantize may.
    Tensor inputLowest;
    Tensor inputHighest;
};

/// Of the first output of a node with Rounding::Result. None for 8-bit floats, whose steps are not even.
/// `view` must also give the node's outputs, where its scale is one of them or their type is not declared.
[[nodiscard]] std::optional<Grid> gridOf(const NodeView& view);

/// Both are F32 and of one shape: [K, N] for a product, and the table's for a gather.
struct UnpackedWeight {
    Tensor real;
    Tensor step;
};

/// The weight of a node with OperatorTraits::packedBits.
[[nodiscard]] std::optional<UnpackedWeight> unpackedWeightOf(const NodeView& view);

}  // namespace graphstep

#pragma once

#include <string>

#include "executors/diff/evidence/experiment.h"
#include "executors/diff/policy/evidence.h"

namespace graphstep::diff {

/// The narrowest types that round in a region. A quantiser counts as the integer type that it gives.
struct Precision {
    DType activations = DType::F32;
    DType weights = DType::F32;

    [[nodiscard]] Coarseness coarseness() const;
    [[nodiscard]] bool isWide() const { return coarseness() == Coarseness::Wide; }
    /// "f32", "f16", "bf16 weights", "int8"...
    [[nodiscard]] std::string label() const;
    void absorb(const Precision& other);
};

/// A region's nodes and those that make its weights, such as the ones that dequantise them. Ascending.
[[nodiscard]] std::vector<NodeId> withMakers(const Pass& pass, const Region& region);

[[nodiscard]] Precision precisionOf(const Pass& pass, std::span<const NodeId> nodes);

/// Runtimes that compute in 16 bits often widen what they dump. Then every element still fits the narrow type, and
/// those of the reference do not.
[[nodiscard]] DType typeBehind(const Value& dumped, const Value& reference);

/// It or a node in its bodies.
[[nodiscard]] bool drawsRandomNumbers(const Node& node);

/// A trial moves every value that rounds by a whole step, up or down. Rounding moves it by up to half a step, evenly,
/// which has this much of the same effect.
inline constexpr double noisePerStep = 0.28867513459481287;

struct Trial {
    std::uint64_t seed = 0;
    /// Wide floats are taken to round too, as this type would.
    DType wideType = DType::Unknown;
    bool movesWeights = true;
    std::vector<ValueId> roundedInputs;  ///< In the whole graph.
    Experiment::Hook then;               ///< Called after each node has been disturbed.
};

/// Runs an experiment on `pass` with its values moved by a step wherever they round.
[[nodiscard]] Value runDisturbed(const Pass& pass, Experiment experiment, const Trial& trial);

}  // namespace graphstep::diff

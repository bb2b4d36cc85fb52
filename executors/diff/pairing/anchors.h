#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "executors/diff/pairing/alignment.h"

// What the user's map and the tensors' names say about pairs.
namespace graphstep::diff {

using ValuePairs = std::vector<std::pair<ValueId, ValueId>>;
using TensorMap = std::map<std::string, std::string>;

/// ONNX Runtime's quantiser adds it to the name of a tensor.
inline constexpr std::string_view quantizedSuffix = "_quantized";

/// A quantiser may stand in for a Relu, so that a tensor is complete only after it. Gives the tensor as the next nodes
/// read it, or noValue if it is not quantised.
[[nodiscard]] ValueId quantizedCopy(const Graph& graph, ValueId id);

/// The entries of the map that name values of these two graphs.
[[nodiscard]] ValuePairs mappedValues(const Graph& a, const Graph& b, const TensorMap& map);
/// Fails with the nearest name if the map names a tensor that is nowhere in its model. `b` may be null.
void requireMapFits(const Model& a, const Model* b, const TensorMap& map);

/// The inputs or the outputs of two graphs, as far as they are paired.
struct Ends {
    ValuePairs pairs;
    std::vector<ValueId> leftA;
    std::vector<ValueId> leftB;

    /// Pairs them by the map, then by name.
    Ends(const Graph& a, std::vector<ValueId> idsA, const Graph& b, std::vector<ValueId> idsB, const TensorMap& map);
    void take(const ValuePairs& more);
};

/// Links the computed tensors that the map names.
void linkMapped(Alignment& alignment, const TensorMap& map);

/// Links the tensors that a dump or an engine gave. For a model, it suggests those that share a name.
void linkByName(Alignment& alignment);

}  // namespace graphstep::diff

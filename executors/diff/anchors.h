#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "executors/diff/alignment.h"

namespace graphstep::compare {

// The pairs that are known before any value is searched for.

using ValuePairs = std::vector<std::pair<ValueId, ValueId>>;
using TensorMap = std::map<std::string, std::string>;

/// The entries of the map that name values of these two graphs.
[[nodiscard]] ValuePairs mappedValues(const Graph& a, const Graph& b, const TensorMap& map);
/// Fails with the nearest name if the map names a tensor that is nowhere in its model. `b` may be null.
void requireMapFits(const Model& a, const Model* b, const TensorMap& map);

/// Pairs inputs or outputs: by the map, by name, and what is left by type and position.
[[nodiscard]] ValuePairs matchEnds(const Graph& a, std::vector<ValueId> idsA, const Graph& b, std::vector<ValueId> idsB,
                                   const TensorMap& map);

/// Links the computed tensors that share a name, unless their sizes show that the names mean nothing.
void linkByName(Alignment& alignment);

}  // namespace graphstep::compare

#pragma once

#include <string>
#include <vector>

#include "executors/diff/pairing/anchors.h"

namespace graphstep::diff {

/// The ways in which B's inputs may be A's.
struct InputPairings {
    std::vector<ValuePairs> options;  ///< The likeliest first. There are several where names and types do not tell.
    std::size_t named = 0;            ///< The pairs, at the start of each, that go by the map or by name.
    bool isCutShort = false;
};

/// Fails, listing the inputs of both and showing a map, if B has an input that none of A's can feed.
[[nodiscard]] InputPairings pairInputs(const Model& a, const Model& b, const TensorMap& map);

/// The user's feeds for A, with those given under B's names renamed, and with B's fixed shapes for what is generated.
[[nodiscard]] Feeds feedsForA(const Model& a, const Model& b, const ValuePairs& inputs, const Feeds& given);

/// A's inputs in the shapes that B declares. A weight that B leaves out takes the user's value, or else that of its
/// partner in A, by the map or by name.
[[nodiscard]] Feeds feedsForB(Session& a, const Model& b, const ValuePairs& inputs, const TensorMap& map,
                              const Feeds& given);

/// How far the tensors of one run are from having a like one in another. Only differences between two results mean
/// anything. With the right inputs the first layers agree, even if a later one is wrong.
[[nodiscard]] double strangeness(const Pass& a, const Pass& b);

}  // namespace graphstep::diff

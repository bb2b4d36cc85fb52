#pragma once

#include "executors/diff/anchors.h"

namespace graphstep::compare {

/// Fails, listing the inputs of both and showing a map, if B has an input that none of A's can feed.
[[nodiscard]] ValuePairs matchInputs(const Model& a, const Model& b, const TensorMap& map);

/// The user's feeds for A, with those given under B's names renamed, and with B's fixed shapes for what is generated.
[[nodiscard]] Feeds feedsForA(const Model& a, const Model& b, const ValuePairs& inputs, const Feeds& given);

/// A's inputs in the shapes that B declares. A weight that B leaves out takes the user's value, or else that of its
/// partner in A, by the map or by name.
[[nodiscard]] Feeds feedsForB(Session& a, const Model& b, const ValuePairs& inputs, const TensorMap& map,
                              const Feeds& given);

}  // namespace graphstep::compare

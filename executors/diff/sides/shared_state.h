#pragma once

#include <vector>

#include "executors/diff/pairing/anchors.h"
#include "executors/inputs/carried_state.h"

namespace graphstep::diff {

/// State that both models have, and at least one hides. What both take as inputs is paired as any input is.
struct StatePair {
    Carried a;
    Carried b;
    bool isGuessed = false;  ///< No name speaks for it.
};

using StatePairs = std::vector<StatePair>;

/// By the map, by names, and then in order.
[[nodiscard]] StatePairs pairState(const Model& a, const Model& b, const TensorMap& map);

/// Pairs those that are guessed by what the two runs have stored. True if that changes any.
bool settleGuesses(StatePairs& pairs, const Pass& a, const Pass& b);

}  // namespace graphstep::diff

#pragma once

#include "core/graph/graph.h"

namespace graphstep {

/// ValueInfo::layout, or else the opposite of what a transposition next to the value turns it into or makes it from.
/// A converter leaves such a one at each end of a model that came from TensorFlow.
[[nodiscard]] TensorLayout layoutOf(const Graph& graph, ValueId id);

}  // namespace graphstep

#pragma once

#include <span>

#include "core/graph/graph.h"

namespace graphstep {

/// Gives every node, and every value that a body could see, a name of its own, as a graph that is pieced together from
/// two needs before it is written. The values in `first` have the first claim on theirs, in that order. Bodies are
/// copied.
void makeNamesUnique(Graph& graph, std::span<const ValueId> first);

}  // namespace graphstep

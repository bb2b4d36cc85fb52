#pragma once

#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep {

/// Some nodes of a graph, as a graph that can run alone.
struct Subgraph {
    /// Its inputs are what the nodes read from the rest, weights aside.
    Graph graph;
    std::vector<ValueId> original;  ///< By ValueId in `graph`.
};

/// `nodes` are ascending. `outputs` are ids in `whole` of values that they compute.
[[nodiscard]] Subgraph cutSubgraph(const Graph& whole, std::span<const NodeId> nodes, std::span<const ValueId> outputs);

}  // namespace graphstep

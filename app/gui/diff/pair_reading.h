#pragma once

#include <array>

#include "core/graph/node_view.h"
#include "viewers/diff/pair_details.h"

namespace graphstep {

/// Some nodes of one side, in order. A side that has none needs no graph.
struct SideNodes {
    const Graph* graph = nullptr;
    std::vector<const Node*> nodes;
};

/// Lines up the nodes of A and B, and compares their settings and weights. It loads the weights, so it is for a working
/// thread. `reason` is why they are blamed, if they are. Honours a CancellationScope.
[[nodiscard]] PairDetails readDetails(const std::array<SideNodes, 2>& sides, const std::array<ValueReader, 2>& readers,
                                      const std::string& reason);

}  // namespace graphstep

#include "executors/diff/pass.h"

#include <algorithm>
#include <deque>
#include <set>

#include "core/graph/traits.h"

namespace graphstep::compare {

bool isQuantizing(const Node& node) {
    const OperatorTraits traits = traitsOf(node);
    return traits.rounds != Rounding::None && traits.packedBits == 0;
}

bool isAboutToBeClipped(const Graph& graph, ValueId value) {
    const std::vector<NodeId>& consumers = graph.value(value).consumers;
    if (consumers.size() != 1) {
        return false;
    }
    const Family family = familyOf(graph.nodes[consumers[0]]);
    return family == Family::Relu || family == Family::Clip;
}

const Node* Pass::producer(ValueId id) const {
    const NodeId node = graph->value(id).producer;
    return node != noNode ? &graph->nodes[node] : nullptr;
}

Region Pass::region(ValueId root, const std::function<bool(ValueId)>& isPaired, std::size_t mostNodes) const {
    Region region;
    std::set<NodeId> nodes;
    std::set<ValueId> seen{root};
    for (std::deque<ValueId> waiting{root}; !waiting.empty() && nodes.size() < mostNodes;) {
        const NodeId node = graph->value(waiting.front()).producer;
        waiting.pop_front();
        if (node == noNode) {
            region.readsUnpairedInput = true;
            continue;
        }
        for (const ValueId input :
             nodes.insert(node).second ? graph->nodes[node].dependencies() : std::vector<ValueId>()) {
            if (!seen.insert(input).second) {
                continue;
            }
            if (isPaired(input)) {
                region.frontier.push_back(input);
            } else if (roles[input] == Role::Stored) {
                region.stored.push_back(input);
            } else if (roles[input] == roles[root]) {
                waiting.push_back(input);
            } else if (roles[input] == Role::Sizes) {
                region.sized.push_back(input);
            }
        }
    }
    region.nodes.assign(nodes.begin(), nodes.end());
    std::ranges::sort(region.frontier);
    return region;
}

}  // namespace graphstep::compare

#include "executors/diff/pass.h"

#include <algorithm>
#include <deque>
#include <set>

#include "executors/diff/operator_families.h"

namespace graphstep::compare {

std::vector<Role> rolesOf(const Graph& graph, const std::vector<ValueId>& stored) {
    std::vector<Role> roles(graph.values.size());
    std::ranges::transform(graph.values, roles.begin(),
                           [](const ValueInfo& info) { return info.weight ? Role::Stored : Role::Data; });
    for (const ValueId id : stored) {
        roles[id] = Role::Stored;
    }
    for (const Node& node : graph.nodes) {
        Role role = isRandom(node) || node.op == "ReadValue" ? Role::Data : Role::Stored;
        for (const ValueId input : node.dependencies()) {
            role = std::max(role, roles[input]);
        }
        for (const ValueId output : node.outputs) {
            if (output != noValue) {
                roles[output] = familyOf(node) == "shape" ? std::min(role, Role::Sizes) : role;
            }
        }
    }
    return roles;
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

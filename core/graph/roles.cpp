#include "core/graph/roles.h"

#include <algorithm>

#include "core/graph/traits.h"

namespace graphstep {
namespace {

Role roleOfResults(const Node& node, const std::vector<Role>& roles) {
    const OperatorTraits traits = traitsOf(node);
    const std::vector<ValueId> inputs = node.dependencies();
    const auto reads = [&](Role role) {
        return std::ranges::any_of(inputs, [&](ValueId input) { return roles[input] == role; });
    };
    if (traits.isRandom || traits.isStateful || reads(Role::Data)) {
        return traits.readsOnlySizes ? Role::Sizes : Role::Data;
    }
    return reads(Role::Sizes) ? Role::Sizes : Role::Stored;
}

}  // namespace

std::vector<Role> rolesOf(const Graph& graph, const std::vector<ValueId>& stored) {
    std::vector<Role> roles(graph.values.size());
    std::ranges::transform(graph.values, roles.begin(),
                           [](const ValueInfo& info) { return info.weight ? Role::Stored : Role::Data; });
    for (const ValueId id : stored) {
        roles[id] = Role::Stored;
    }
    for (const Node& node : graph.nodes) {
        const Role role = roleOfResults(node, roles);
        for (const ValueId output : node.outputs) {
            if (output != noValue) {
                roles[output] = role;
            }
        }
    }
    return roles;
}

}  // namespace graphstep

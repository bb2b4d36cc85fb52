#include "core/graph/graph.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/error.h"
#include "core/graph/dialect.h"

namespace graphstep {

const TypeInfo& ValueInfo::type() const {
    const auto detail = [](const TypeInfo& type) {
        return (type.dtype != DType::Unknown ? 1 : 0) +
               (type.dims ? 1 + std::ranges::count_if(*type.dims, &Dimension::isFixed) : 0);
    };
    return detail(inferred) > detail(declared) ? inferred : declared;
}

const Attribute* Node::findAttribute(std::string_view attributeName) const {
    const auto found = std::ranges::find(attributes, attributeName, &Attribute::name);
    return found != attributes.end() ? &*found : nullptr;
}

std::vector<ValueId> Node::dependencies() const {
    std::vector<ValueId> ids = inputs;
    for (const Body& body : bodies) {
        ids.insert(ids.end(), body.captures.begin(), body.captures.end());
    }
    std::erase(ids, noValue);
    return ids;
}

ValueId Graph::findValue(std::string_view valueName) const {
    const auto found = std::ranges::find_if(
        values, [&](const ValueInfo& info) { return std::ranges::find(info.names, valueName) != info.names.end(); });
    return found != values.end() ? ValueId(found - values.begin()) : noValue;
}

std::vector<ValueId> Graph::requiredInputs() const {
    std::vector<ValueId> ids = inputs;
    std::erase_if(ids, [&](ValueId id) { return values[id].weight != nullptr; });
    return ids;
}

std::vector<const Graph*> allGraphs(const Graph& graph) {
    std::vector<const Graph*> graphs{&graph};
    std::unordered_set<const Graph*> seen;
    for (std::size_t i = 0; i < graphs.size(); ++i) {
        for (const Node& node : graphs[i]->nodes) {
            for (const Body& body : node.bodies) {
                if (seen.insert(body.graph.get()).second) {
                    graphs.push_back(body.graph.get());
                }
            }
        }
    }
    return graphs;
}

std::string describeOperator(const Node& node) {
    const std::string version =
        node.version > 0 && !node.callsFunction ? "-" + versionText(*node.dialect, node.version) : "";
    return text("{}{}{}{}", node.domain, node.domain.empty() ? "" : " ", node.op, version);
}

}  // namespace graphstep

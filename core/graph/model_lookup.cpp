#include "core/graph/model_lookup.h"

#include <algorithm>
#include <iterator>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

std::vector<std::string> nodeNames(const Model& model) {
    std::vector<std::string> names;
    for (const Graph* graph : allGraphs(model.graph)) {
        std::ranges::transform(graph->nodes, std::back_inserter(names), &Node::name);
    }
    return names;
}

std::vector<std::string> valueNames(const Model& model) {
    std::vector<std::string> names;
    for (const Graph* graph : allGraphs(model.graph)) {
        std::ranges::transform(graph->values, std::back_inserter(names), &ValueInfo::name);
    }
    return names;
}

NodeLocation requireNode(const Model& model, const std::string& name) {
    const NodeLocation location = findNode(model, name);
    if (location.node == nullptr) {
        fail(ErrorKind::InvalidInput, "there is no node '{}'{}", name, suggestion(name, nodeNames(model)));
    }
    return location;
}

void requireOperator(const Model& model, const std::string& op) {
    std::vector<std::string> types;
    for (const auto& [type, count] : totals(model).operators) {
        types.push_back(type);
    }
    if (std::ranges::count(types, toLower(op), toLower) == 0) {
        fail(ErrorKind::InvalidInput, "the model has no operator '{}'{}", op, suggestion(op, types));
    }
}

std::string tally(const std::vector<Diagnostic>& diagnostics) {
    const auto count = [&](Severity severity) {
        return std::ranges::count(diagnostics, severity, &Diagnostic::severity);
    };
    return counted(count(Severity::Error), "error") + ", " + counted(count(Severity::Warning), "warning");
}

}  // namespace graphstep

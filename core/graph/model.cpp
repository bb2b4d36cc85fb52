#include "core/graph/model.h"

#include <algorithm>

#include <unordered_set>

#include "core/base/error.h"
#include "core/graph/dialect.h"
#include "core/graph/samples.h"

namespace graphstep {

std::string_view name(Severity severity) {
    return severity == Severity::Note ? "note" : severity == Severity::Warning ? "warning" : "error";
}

bool Model::hasErrors() const {
    return std::ranges::find(diagnostics, Severity::Error, &Diagnostic::severity) != diagnostics.end();
}

bool Model::isTable() const {
    return dialect->isTable;
}

NodeLocation findNode(const Model& model, std::string_view nodeName) {
    for (const Graph* graph : allGraphs(model.graph)) {
        if (const auto found = std::ranges::find(graph->nodes, nodeName, &Node::name); found != graph->nodes.end()) {
            return {graph, &*found};
        }
    }
    return {};
}

ModelTotals totals(const Model& model) {
    ModelTotals sums;
    std::unordered_set<const Weight*> seen;
    for (const Graph* graph : allGraphs(model.graph)) {
        sums.nodes += std::ssize(graph->nodes);
        for (const Node& node : graph->nodes) {
            ++sums.operators[node.op];
        }
        for (const ValueInfo& value : graph->values) {
            // The constants of a weight table are the model's literals, not its weights.
            const bool isLiteral = model.isTable() && value.producer != noNode &&
                                   familyOf(graph->nodes[value.producer]) != Family::Parameter;
            if (value.weight && !isLiteral && !isSample(value) && seen.insert(value.weight.get()).second) {
                const auto bytes = std::int64_t(double(value.weight->size()) * bitWidth(value.weight->dtype()) / 8);
                // A damaged file can claim any size, so the sums stop short of overflow.
                constexpr std::int64_t most = std::int64_t{1} << 62;
                sums.parameters = std::min(sums.parameters + value.weight->size(), most);
                sums.parameterBytes = std::min(sums.parameterBytes + bytes, most);
            }
        }
    }
    return sums;
}

}  // namespace graphstep

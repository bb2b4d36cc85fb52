#include "executors/ops/op_table.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include <iterator>
#include "core/base/text.h"
#include "core/graph/unread.h"
#include "executors/ops/control_adapter.h"
#include "executors/ops/hidet/hidet_ops.h"
#include "executors/ops/onnx/onnx_ops.h"
#include "executors/ops/openvino/openvino_ops.h"
#include "executors/ops/operator_set.h"
#include "executors/ops/pytorch/pytorch_ops.h"
#include "executors/ops/reading.h"
#include "executors/ops/tflite/tflite_ops.h"
#include "executors/ops/tosa/tosa_ops.h"

namespace graphstep {
namespace {

constexpr const OperatorSet* operatorSets[] = {
    &onnxops::operators, &openvinoops::operators, &pytorchops::operators,
    &tosaops::operators, &tfliteops::operators,   &hidetops::operators,
};

auto keyOf(const OpEntry* entry) {
    return std::tuple(entry->domain, entry->name, entry->since);
}

const std::vector<const OpEntry*>& tableOf(const OperatorSet& set) {
    static const auto tables = [] {
        std::map<const OperatorSet*, std::vector<const OpEntry*>> all;
        for (const OperatorSet* each : operatorSets) {
            std::vector<const OpEntry*>& table = all[each];
            for (const OpFamily family : each->families()) {
                for (const OpEntry& entry : family) {
                    table.push_back(&entry);
                }
            }
            std::ranges::sort(table, {}, keyOf);
        }
        return all;
    }();
    return tables.at(&set);
}

ControlPlan callFunction(const OpCall& op) {
    return CallPlan::inOrder(op.node(), 0, 0);
}

constexpr OpEntry functionCall{.control = &controlledBy<callFunction>};

/// The row of the node's operator, whatever else the node has.
const OpEntry* rowOf(const Node& node) {
    if (node.callsFunction) {
        return &functionCall;
    }
    const OperatorSet* set = operatorSetOf(*node.dialect);
    if (set == nullptr) {
        return nullptr;
    }
    const std::vector<const OpEntry*>& table = tableOf(*set);
    const std::tuple<std::string_view, std::string_view, std::int64_t> key(node.domain, node.op, node.version);
    if (const auto later = std::ranges::upper_bound(table, key, {}, keyOf); later != table.begin()) {
        if (const OpEntry* entry = *(later - 1); entry->name == node.op && entry->domain == node.domain) {
            return entry;
        }
    }
    return set->fallback != nullptr ? set->fallback(node) : nullptr;
}

std::vector<std::string> unreadBy(const OpEntry& row, const Node& node) {
    std::vector<std::string> parts = markedUnread(node);
    // A function's body is all of its meaning, so an attribute that the body does not use has none.
    if (!node.callsFunction) {
        std::ranges::move(beyondRow(node, row, *operatorSetOf(*node.dialect)), std::back_inserter(parts));
    }
    return parts;
}

void dropUnreadParts(Graph& graph) {
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        Node& node = graph.nodes[id];
        if (const std::vector<std::string> parts = unreadParts(node); !parts.empty()) {
            const std::vector<ValueId> before = node.dependencies();
            if (!node.callsFunction) {
                trimToRow(node, *rowOf(node), *operatorSetOf(*node.dialect));
            }
            markIgnored(node, parts);
            const std::vector<ValueId> after = node.dependencies();
            for (const ValueId value : before) {
                if (std::ranges::count(after, value) == 0) {
                    std::erase(graph.values[value].consumers, id);
                }
            }
        }
        for (Body& body : node.bodies) {
            auto copy = std::make_shared<Graph>(*body.graph);
            dropUnreadParts(*copy);
            body.graph = std::move(copy);
        }
    }
}

}  // namespace

CallPlan CallPlan::inOrder(const Node& node, std::size_t body, std::size_t firstInput) {
    CallPlan plan{.body = body};
    for (std::size_t input = firstInput; input < node.inputs.size(); ++input) {
        plan.inputs.push_back(input);
    }
    plan.results.resize(node.outputs.size());
    std::iota(plan.results.begin(), plan.results.end(), 0);
    return plan;
}

const OperatorSet* operatorSetOf(const Dialect& dialect) {
    const auto* found = std::ranges::find(operatorSets, &dialect, &OperatorSet::dialect);
    return found != std::end(operatorSets) ? *found : nullptr;
}

const OpEntry* findOperator(const Node& node) {
    const OpEntry* row = rowOf(node);
    return row != nullptr && unreadBy(*row, node).empty() ? row : nullptr;
}

std::vector<std::string> unreadParts(const Node& node) {
    const OpEntry* row = rowOf(node);
    return row != nullptr ? unreadBy(*row, node) : std::vector<std::string>();
}

ModelPointer leniently(const ModelPointer& model) {
    if (std::ranges::none_of(unsupportedOperators(*model), &UnsupportedOperator::isUnreadPart)) {
        return model;
    }
    auto copy = std::make_shared<Model>(*model);
    dropUnreadParts(copy->graph);
    return copy;
}

std::vector<SupportedOperator> supportedOperators(const Dialect& dialect) {
    const OperatorSet* set = operatorSetOf(dialect);
    if (set == nullptr) {
        return {};
    }
    std::map<std::pair<std::string, std::string>, SupportedOperator> byName;
    for (const OpEntry* entry : tableOf(*set)) {
        byName[{std::string(entry->domain), std::string(entry->name)}].versions.push_back(entry->since);
    }
    if (set->definedOperators != nullptr) {
        for (const Node& node : set->definedOperators()) {
            SupportedOperator& op = byName[{node.domain, node.op}];
            if (rowOf(node) == set->fallback(node)) {
                op.byDefinition = op.byDefinition || op.versions.empty();
                op.versions.insert(std::ranges::upper_bound(op.versions, node.version), node.version);
            }
        }
    }
    std::vector<SupportedOperator> supported;
    for (auto& [key, op] : byName) {
        std::tie(op.domain, op.name) = key;
        supported.push_back(std::move(op));
    }
    return supported;
}

std::vector<UnsupportedOperator> unsupportedOperators(const Model& model) {
    std::vector<UnsupportedOperator> unsupported;
    std::map<std::string, std::size_t> positions;
    const auto add = [&](const Node& node, std::string what, bool isUnreadPart) {
        const auto [position, isNew] = positions.emplace(std::move(what), unsupported.size());
        if (isNew) {
            unsupported.push_back({.op = position->first, .isUnreadPart = isUnreadPart});
        }
        unsupported[position->second].nodes.push_back(node.name);
    };
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const Node& node : graph->nodes) {
            if (rowOf(node) == nullptr) {
                add(node, describeOperator(node), false);
            }
            for (std::string& part : unreadParts(node)) {
                add(node, std::move(part), true);
            }
        }
    }
    return unsupported;
}

std::vector<Diagnostic> allDiagnostics(const Model& model) {
    std::vector<Diagnostic> diagnostics = model.diagnostics;
    // A model that is only for viewing says so once, not for every operator.
    if (model.cannotRun.empty() || !model.missingWeightsFile.empty()) {
        for (const UnsupportedOperator& entry : unsupportedOperators(model)) {
            const std::string nodes = counted(std::ssize(entry.nodes), "node");
            diagnostics.push_back({Severity::Warning, entry.nodes.front(),
                                   entry.isUnreadPart
                                       ? text("graphstep does not read {}, so a run stops there ({})", entry.op, nodes)
                                       : text("the operator {} is not supported ({})", entry.op, nodes)});
        }
    }
    return diagnostics;
}

}  // namespace graphstep

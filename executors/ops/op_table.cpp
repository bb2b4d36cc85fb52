#include "executors/ops/op_table.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <tuple>

#include "core/base/text.h"
#include "core/formats/onnx/schemas.h"
#include "core/graph/value_type.h"
#include "executors/ops/control_adapter.h"
#include "executors/ops/hidet/hidet_ops.h"
#include "executors/ops/onnx/onnx_ops.h"
#include "executors/ops/openvino/openvino_ops.h"
#include "executors/ops/tosa/tosa_ops.h"

namespace graphstep {
namespace {

std::vector<OpFamily> familiesOf(Dialect dialect) {
    switch (dialect) {
        case Dialect::Onnx:
            return onnxops::families();
        case Dialect::OpenVino:
            return openvinoops::families();
        case Dialect::Tosa:
            return tosaops::families();
        case Dialect::Hidet:
            return hidetops::families();
        default:
            return {};
    }
}

auto keyOf(const OpEntry* entry) {
    return std::tuple(entry->domain, entry->name, entry->since);
}

const std::vector<const OpEntry*>& tableOf(Dialect dialect) {
    static const auto tables = [] {
        std::array<std::vector<const OpEntry*>, std::size_t(Dialect::Burn) + 1> all;
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (const OpFamily family : familiesOf(Dialect(i))) {
                for (const OpEntry& entry : family) {
                    all[i].push_back(&entry);
                }
            }
            std::ranges::sort(all[i], {}, keyOf);
        }
        return all;
    }();
    return tables[std::size_t(dialect)];
}

ControlPlan callFunction(const OpCall& op) {
    return CallPlan::inOrder(op.node(), 0, 0);
}

ControlPlan callDefinition(const OpCall& op) {
    std::vector<TypeInfo> types;
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        types.push_back(op.hasInput(i) ? typeOf(op.value(i)) : TypeInfo{});
    }
    CallPlan plan{.expansion = onnxformat::expandSchemaFunction(op.node(), types)};
    plan.inputs.resize(plan.expansion->inputs.size());
    plan.results.resize(op.outputCount());
    std::iota(plan.inputs.begin(), plan.inputs.end(), 0);
    std::iota(plan.results.begin(), plan.results.end(), 0);
    return plan;
}

constexpr OpEntry functionCall{.control = &controlledBy<callFunction>};
constexpr OpEntry definitionCall{.control = &controlledBy<callDefinition>};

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

const OpEntry* findOperator(const Node& node) {
    if (node.callsFunction) {
        return &functionCall;
    }
    const std::vector<const OpEntry*>& table = tableOf(node.dialect);
    const std::tuple<std::string_view, std::string_view, std::int64_t> key(node.domain, node.op, node.version);
    if (const auto later = std::ranges::upper_bound(table, key, {}, keyOf); later != table.begin()) {
        if (const OpEntry* entry = *(later - 1); entry->name == node.op && entry->domain == node.domain) {
            return entry;
        }
    }
    if (node.dialect == Dialect::Hidet) {
        return hidetops::expressionOperator(node);
    }
    return onnxformat::hasSchemaFunction(node) ? &definitionCall : nullptr;
}

std::vector<SupportedOperator> supportedOperators(Dialect dialect) {
    std::map<std::pair<std::string, std::string>, SupportedOperator> byName;
    for (const OpEntry* entry : tableOf(dialect)) {
        byName[{std::string(entry->domain), std::string(entry->name)}].versions.push_back(entry->since);
    }
    for (const Node& node : dialect == Dialect::Onnx ? onnxformat::definedFunctions() : std::vector<Node>()) {
        SupportedOperator& op = byName[{node.domain, node.op}];
        if (op.versions.empty() || op.byDefinition) {
            op.byDefinition = true;
            op.versions.insert(std::ranges::upper_bound(op.versions, node.version), node.version);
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
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const Node& node : graph->nodes) {
            if (findOperator(node) == nullptr) {
                const auto [position, isNew] = positions.emplace(describeOperator(node), unsupported.size());
                if (isNew) {
                    unsupported.push_back({.op = position->first});
                }
                unsupported[position->second].nodes.push_back(node.name);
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
            diagnostics.push_back(
                {Severity::Warning, entry.nodes.front(),
                 text("the operator {} is not supported ({})", entry.op, counted(std::ssize(entry.nodes), "node"))});
        }
    }
    return diagnostics;
}

}  // namespace graphstep

#include "viewers/graph/graph_facts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/report/report.h"

namespace graphstep {
namespace {

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

/// Extents are doubles, so that products cannot overflow and an unknown one, as NaN, spoils what depends on it.
using Extents = std::vector<double>;

Extents extentsOf(const GraphFacts& facts, const Graph& graph, const std::vector<ValueId>& values, std::size_t index) {
    if (index >= values.size() || values[index] == noValue) {
        return {unknown};
    }
    const TypeInfo type = facts.type(graph, values[index]);
    if (!type.dims || !type.containers.empty()) {
        return {unknown};
    }
    Extents extents;
    for (const Dimension& dimension : *type.dims) {
        extents.push_back(dimension.isFixed() ? double(dimension.extent) : unknown);
    }
    return extents;
}

double product(const Extents& extents) {
    return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies());
}

/// Two for each multiply-add of a product or convolution, and one for each element of other arithmetic.
double estimateFlops(const GraphFacts& facts, const Graph& graph, const Node& node) {
    const auto input = [&](std::size_t index) { return extentsOf(facts, graph, node.inputs, index); };
    const Extents output = extentsOf(facts, graph, node.outputs, 0);
    const double outputs = product(output);
    const OperatorTraits traits = traitsOf(node);
    if (traits.multiplyAdds != nullptr) {
        return 2 * traits.multiplyAdds(node, {input, output});
    }
    switch (traits.category) {
        case OpCategory::Math:
        case OpCategory::Activation:
        case OpCategory::Normalization:
            return outputs;
        case OpCategory::Pool:
        case OpCategory::Reduction:
            return std::max(product(input(0)), outputs);
        default:
            return unknown;
    }
}

double parameterCount(const Graph& graph, const Node& node) {
    double count = 0;
    for (const ValueId input : node.dependencies()) {
        const ValueInfo* value = &graph.value(input);
        if (!value->weight && value->producer != noNode) {
            const Node& unpacker = graph.nodes[value->producer];
            if (unpacker.isConstant && !unpacker.inputs.empty() && unpacker.inputs[0] != noValue) {
                value = &graph.value(unpacker.inputs[0]);
            }
        }
        count += value->weight ? double(value->weight->size()) : 0;
    }
    return count > 0 && !node.isConstant ? count : unknown;
}

double outputFigure(const GraphFacts& facts, Coloring figure, const Graph& graph, ValueId output) {
    const ValueSummary* summary = facts.summary(graph, output);
    if (figure == Coloring::OutputSize) {
        if (summary != nullptr) {
            return double(summary->byteSize);
        }
        const DType dtype = graph.value(output).type().dtype;
        return dtype != DType::Unknown ? product(extentsOf(facts, graph, {output}, 0)) * double(elementSize(dtype))
                                       : unknown;
    }
    if (summary == nullptr || !summary->stats) {
        return unknown;
    }
    return figure == Coloring::Magnitude ? summary->stats->absMax() : double(summary->stats->nan + summary->stats->inf);
}

TypeInfo typeOf(const ValueSummary& seen) {
    TypeInfo type = TypeInfo::of(seen.dtype, seen.shape);
    if (seen.kind != ValueKind::Tensor) {
        type.containers = {seen.kind};
    }
    return type;
}

std::string withPrefix(double value) {
    std::size_t step = 0;
    constexpr std::string_view prefixes[] = {"", " k", " M", " G", " T", " P"};
    for (; value >= 999.5 && step + 1 < std::size(prefixes); ++step) {
        value /= 1000;
    }
    return text("{:.3g}{}", value, prefixes[step]);
}

}  // namespace

std::string_view name(Coloring coloring) {
    switch (coloring) {
        case Coloring::Operator:
            return "Operator";
        case Coloring::DiffStatus:
            return "Diff status";
        case Coloring::Time:
            return "Time";
        case Coloring::OutputSize:
            return "Output size";
        case Coloring::Flops:
            return "FLOPs";
        case Coloring::Parameters:
            return "Parameters";
        case Coloring::Magnitude:
            return "Largest magnitude";
        case Coloring::NonFinite:
            return "NaN and Inf";
        case Coloring::DiffError:
            return "Diff error";
        case Coloring::Effect:
            return "Effect on the outputs";
    }
    return {};
}

std::string_view name(DiffStatus status) {
    switch (status) {
        case DiffStatus::Match:
            return "match";
        case DiffStatus::Unchecked:
            return "unchecked";
        case DiffStatus::Inherited:
            return "inherited";
        case DiffStatus::Culprit:
            return "culprit";
    }
    return {};
}

std::string figureText(Coloring figure, double value) {
    constexpr double mostBytes = 9e18;
    if (std::isnan(value)) {
        return {};
    }
    if (figure == Coloring::Effect) {
        return percentText(value);
    }
    if (figure == Coloring::Time) {
        return duration(value);
    }
    if (figure == Coloring::OutputSize && value < mostBytes) {
        return byteSize(std::int64_t(value));
    }
    return figure == Coloring::Magnitude || figure == Coloring::DiffError ? text("{:.3g}", value) : withPrefix(value);
}

double combineFigures(Coloring figure, double a, double b) {
    const bool takesLargest =
        figure == Coloring::Magnitude || figure == Coloring::DiffError || figure == Coloring::Effect;
    return takesLargest || std::isnan(a) || std::isnan(b) ? std::fmax(a, b) : a + b;
}

KnownTypesPointer typesSeenIn(const Snapshot& run) {
    const Graph& graph = run.model->graph;
    auto types = std::make_shared<KnownTypes>();
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        if (const ValueSummary* seen = run.summary(graph, id); seen != nullptr && seen->kind != ValueKind::Absent) {
            types->emplace(&graph.value(id), typeOf(*seen));
        }
    }
    return types;
}

void GraphFacts::setModel(ModelPointer newModel) {
    model = std::move(newModel);
    snapshot = nullptr;
    comparison.clear();
    knownTypes = nullptr;
    edited.clear();
    diagnostics.clear();
    if (!model) {
        return;
    }
    for (const Diagnostic& diagnostic : model->diagnostics) {
        if (!diagnostic.node.empty()) {
            diagnostics[diagnostic.node].push_back(&diagnostic);
        }
    }
}

const ValueSummary* GraphFacts::summary(const Graph& graph, ValueId value) const {
    return snapshot ? snapshot->summary(graph, value) : nullptr;
}

TypeInfo GraphFacts::type(const Graph& graph, ValueId value) const {
    const ValueInfo& info = graph.value(value);
    if (const ValueSummary* seen = summary(graph, value); seen != nullptr && seen->kind != ValueKind::Absent) {
        return typeOf(*seen);
    }
    if (knownTypes && knownTypes->contains(&info)) {
        return knownTypes->at(&info);
    }
    return info.weight ? TypeInfo::of(info.weight->dtype(), info.weight->shape()) : info.type();
}

NodeComparison GraphFacts::compared(const Node& node) const {
    const auto found = comparison.find(node.name);
    return found != comparison.end() ? found->second : NodeComparison();
}

double GraphFacts::figure(Coloring figure, const Graph& graph, NodeId node) const {
    switch (figure) {
        case Coloring::Time: {
            const NodeProgress progress = snapshot ? snapshot->progress(graph, node) : NodeProgress();
            return progress.executed ? progress.durationUs : unknown;
        }
        case Coloring::Flops:
            return estimateFlops(*this, graph, graph.nodes[node]);
        case Coloring::Parameters:
            return parameterCount(graph, graph.nodes[node]);
        case Coloring::DiffError:
            return compared(graph.nodes[node]).error;
        case Coloring::Effect:
            return compared(graph.nodes[node]).effect;
        case Coloring::Operator:
        case Coloring::DiffStatus:
            return unknown;
        default:
            break;
    }
    double total = unknown;
    for (const ValueId output : graph.nodes[node].outputs) {
        if (output != noValue) {
            total = combineFigures(figure, total, outputFigure(*this, figure, graph, output));
        }
    }
    return total;
}

}  // namespace graphstep

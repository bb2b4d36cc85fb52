#include "executors/diff/sides/first_inputs.h"

#include <algorithm>

#include "core/graph/samples.h"
#include "core/graph/traits.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"
#include "executors/inputs/generation.h"
#include "executors/inputs/input_kinds.h"
#include "executors/ops/rounding.h"

namespace graphstep::diff {
namespace {

Value storedValue(const Graph& graph, ValueId id) {
    const Weight* weight = graph.value(id).weight.get();
    return weight != nullptr && weight->availability() != Weight::Availability::Elided ? Value(weight->load())
                                                                                       : Value();
}

std::optional<Statistics> spreadBetween(double lowest, double highest) {
    constexpr double deviations = 6;
    return lowest < highest
               ? std::optional(Statistics{lowest, highest, (lowest + highest) / 2, (highest - lowest) / deviations})
               : std::nullopt;
}

/// Of an input that is quantised itself, or of the quantiser that it reaches unchanged.
std::optional<Statistics> rangeOf(const Graph& graph, ValueId id, int depth = 4) {
    if (const auto meaning = storedQuantizationOf(graph.value(id)); meaning && meaning->scale.size() == 1) {
        const DType type = graph.value(id).type().dtype;
        const Tensor ends = Tensor::vector<double>({double(lowestInteger(type)), double(highestInteger(type))});
        return spreadBetween(meaning->realValue(ends, 0), meaning->realValue(ends, 1));
    }
    for (const NodeId consumer : graph.value(id).consumers) {
        const Node& node = graph.nodes[consumer];
        const OperatorTraits traits = traitsOf(node);
        if (node.input(0) != id || node.output(0) == noValue) {
            continue;
        }
        if (traits.rounds == Rounding::Result) {
            if (const auto grid = gridOf({graph, node, [&](ValueId operand) { return storedValue(graph, operand); }})) {
                return spreadBetween(statistics(grid->inputLowest)->max, statistics(grid->inputHighest)->min);
            }
        } else if (depth > 0 && (traits.movement == Movement::Copies || traits.family == Family::Cast)) {
            if (const std::optional<Statistics> range = rangeOf(graph, node.output(0), depth - 1)) {
                return range;
            }
        }
    }
    return std::nullopt;
}

}  // namespace

Tensor reshapeNoise(const Tensor& noise, const Statistics& wanted) {
    std::vector<double> values = toVector<double>(noise);
    for (double& value : values) {
        value = std::clamp(wanted.mean + value * wanted.deviation, wanted.min, wanted.max);
    }
    return convert(Tensor::of(noise.shape(), values), noise.dtype());
}

Stimulus firstInputs(const Model& a, const Model& b, const Wiring& wiring, const Feeds& feeds) {
    Stimulus stimulus{feeds};
    const GeneratedShapes shapes(a, feeds);
    const std::map<std::string, Weight::Pointer> samples = samplesOf(a.graph);
    const auto make = [&](ValueId id, const std::function<Tensor(const Tensor& generated)>& change) {
        const ValueInfo& input = a.graph.value(id);
        if (std::ranges::none_of(input.names, [&](const std::string& name) { return feeds.values.contains(name); }) &&
            input.type().containers.empty() && !samples.contains(input.name())) {
            const Value noise = generateInput(a.graph, input, shapes.of(input), feeds.seed);
            stimulus.feeds.values[input.name()] = change(noise.tensor());
            stimulus.madeUp.push_back(input.name());
        }
    };
    for (const auto& [idA, idB] : wiring.inputs) {
        const ValueInfo& input = a.graph.value(idA);
        if (!isFloat(input.type().dtype) || kindOf(input) != InputKind::Other) {
            continue;
        }
        std::optional<Statistics> range = rangeOf(b.graph, idB);
        if (range = range ? range : rangeOf(a.graph, idA); range) {
            make(idA, [&](const Tensor& noise) { return reshapeNoise(noise, *range); });
        }
    }
    for (const StatePair& pair : wiring.state) {
        if (!pair.a.isHidden) {
            make(pair.a.in, [](const Tensor& noise) { return Tensor::zeros(noise.dtype(), noise.shape()); });
        }
    }
    return stimulus;
}

bool hasFixedRanges(const Model& model) {
    const std::vector<Role> roles = rolesOf(model.graph);
    return std::ranges::any_of(model.graph.nodes, [&](const Node& node) {
        const auto isStored = [&](ValueId id) { return id == noValue || roles[id] == Role::Stored; };
        return traitsOf(node).rounds == Rounding::Result && node.outputs.size() == 1 && !isStored(node.input(0)) &&
               std::ranges::all_of(std::span(node.inputs).subspan(1), isStored);
    });
}

}  // namespace graphstep::diff

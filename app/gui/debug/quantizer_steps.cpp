#include "app/gui/debug/quantizer_steps.h"

#include <algorithm>
#include <cmath>

#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/ops/rounding.h"

namespace graphstep {
namespace {

std::optional<QuantizerSteps> stepsOf(const Graph& graph, const Node& node, const ValueReader& read) {
    const std::optional<Grid> grid = gridOf({graph, node, read});
    if (!grid || grid->step.size() == 0) {
        return std::nullopt;
    }
    const std::span<const float> steps = grid->step.data<float>();
    const std::int64_t coarsest = std::ranges::max_element(steps) - steps.begin();
    const auto at = [&](const Tensor& tensor) {
        return elementAs<double>(tensor, tensor.size() == grid->step.size() ? coarsest : 0);
    };
    const auto varies = [](const Tensor& tensor) {
        return std::ranges::min(tensor.data<float>()) != std::ranges::max(tensor.data<float>());
    };
    const QuantizerSteps result{
        node.name, {at(grid->lowest), at(grid->highest)}, steps[coarsest], varies(grid->step) || varies(grid->lowest)};
    const bool isSound = std::isnormal(result.step) && result.step > 0 &&
                         std::isfinite(result.range.high - result.range.low) && result.range.low < result.range.high;
    return isSound ? std::optional(result) : std::nullopt;
}

std::optional<QuantizerSteps> stepsBehind(const Graph& graph, ValueId value, const ValueReader& read) {
    for (NodeId id = graph.value(value).producer; id != noNode;) {
        const Node& node = graph.nodes[id];
        const OperatorTraits traits = traitsOf(node);
        if (traits.rounds == Rounding::Result) {
            return stepsOf(graph, node, read);
        }
        const bool keepsValues = traits.family == Family::Dequantize || traits.movement == Movement::Copies;
        const NodeId earlier = keepsValues && node.input(0) != noValue ? graph.value(node.input(0)).producer : noNode;
        id = earlier < id ? earlier : noNode;
    }
    return std::nullopt;
}

}  // namespace

std::optional<QuantizerSteps> stepsAround(const Graph& graph, ValueId value, const ValueReader& read) {
    if (std::optional<QuantizerSteps> behind = stepsBehind(graph, value, read)) {
        return behind;
    }
    for (const NodeId consumer : graph.value(value).consumers) {
        const Node& node = graph.nodes[consumer];
        const Family family = familyOf(node);
        if (node.input(0) == value && (family == Family::Quantize || family == Family::FakeQuantize)) {
            return stepsOf(graph, node, read);
        }
    }
    return std::nullopt;
}

}  // namespace graphstep

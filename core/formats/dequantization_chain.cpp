#include "core/formats/dequantization_chain.h"

#include <algorithm>

#include "core/graph/traits.h"

namespace graphstep {
namespace {

/// The value's only consumer, if it is of that family and has a result.
const Node* onlyConsumer(const Graph& graph, ValueId value, Family family) {
    const std::vector<NodeId>& consumers = graph.value(value).consumers;
    if (consumers.size() != 1) {
        return nullptr;
    }
    const Node& node = graph.nodes[consumers[0]];
    return familyOf(node) == family && node.output(0) != noValue ? &node : nullptr;
}

/// The weight that a value is, or is a cast of; otherwise noValue.
ValueId weightBehind(const Graph& graph, ValueId value) {
    if (value != noValue && !graph.value(value).weight) {
        const NodeId producer = graph.value(value).producer;
        const bool isCast = producer != noNode && familyOf(graph.nodes[producer]) == Family::Cast;
        value = isCast ? graph.nodes[producer].input(0) : noValue;
    }
    return value != noValue && graph.value(value).weight ? value : noValue;
}

/// Says which axis and block a scale amounts to that broadcasts to `data`. False if there are none.
bool placeScale(const Shape& scale, const TypeInfo& data, ValueQuantization& quantization) {
    const auto isLong = [](std::int64_t extent) { return extent != 1; };
    if (std::ranges::count_if(scale, isLong) <= 1) {
        quantization.axis = std::ranges::find_if(scale, isLong) - scale.end();
        return true;
    }
    const Shape shape = data.fixedShape().value_or(Shape());
    if (shape.size() != scale.size()) {
        return false;
    }
    int sharedAxes = 0;
    quantization.blockSize = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (scale[axis] != shape[axis]) {
            sharedAxes += scale[axis] == 1 ? 1 : 2;
            quantization.axis = std::int64_t(axis);
            quantization.blockSize = shape[axis];
        }
    }
    return sharedAxes <= 1;
}

}  // namespace

std::optional<ValueQuantization> findDequantizationChain(const Graph& graph, ValueId value) {
    const TypeInfo& type = graph.value(value).type();
    const bool isNarrow =
        isInteger(type.dtype) ? bitWidth(type.dtype) <= 16 : isFloat(type.dtype) && bitWidth(type.dtype) <= 8;
    const Node* cast = isNarrow ? onlyConsumer(graph, value, Family::Cast) : nullptr;
    if (cast == nullptr || cast->input(0) != value || !isFloat(graph.value(cast->output(0)).type().dtype)) {
        return std::nullopt;
    }
    ValueQuantization quantization;
    ValueId real = cast->output(0);
    if (const Node* subtraction = onlyConsumer(graph, real, Family::Sub)) {
        quantization.zeroPoint.value = weightBehind(graph, subtraction->input(1));
        if (subtraction->input(0) != real || !quantization.zeroPoint.isGiven()) {
            return std::nullopt;
        }
        real = subtraction->output(0);
    }
    const Node* scaling = onlyConsumer(graph, real, Family::Mul);
    if (scaling == nullptr) {
        return std::nullopt;
    }
    quantization.scale.value = weightBehind(graph, scaling->input(scaling->input(0) == real ? 1 : 0));
    if (!quantization.scale.isGiven()) {
        return std::nullopt;
    }
    const Weight& scale = *graph.value(quantization.scale.value).weight;
    if (quantization.zeroPoint.isGiven()) {
        const Weight& zeroPoint = *graph.value(quantization.zeroPoint.value).weight;
        if (zeroPoint.size() != 1 && zeroPoint.shape() != scale.shape()) {
            return std::nullopt;
        }
    }
    return isFloat(scale.dtype()) && placeScale(scale.shape(), type, quantization) ? std::optional(quantization)
                                                                                   : std::nullopt;
}

}  // namespace graphstep

#include "core/graph/value_meaning.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

std::optional<Tensor> tensorOf(const QuantizationParameter& parameter, std::int64_t blockSize,
                               const ValueReader& read) {
    if (parameter.stored && parameter.stored->availability() != Weight::Availability::Stored) {
        return std::nullopt;
    }
    const Value value = parameter.stored ? Value(parameter.stored->load()) : read(parameter.value);
    if (!value.isTensor()) {
        return std::nullopt;
    }
    // Where scales broadcast, a vector is written as [C,1,1].
    const Tensor& tensor = value.tensor();
    const bool isVector = blockSize == 0 && std::ranges::count(tensor.shape(), 1) == tensor.rank() - 1;
    return isVector ? tensor.reshaped({tensor.size()}) : tensor;
}

/// None if the type cannot hold it.
std::optional<Tensor> inType(const Tensor& zeroPoint, DType type) {
    if (type == DType::Unknown || type == zeroPoint.dtype()) {
        return zeroPoint;
    }
    const auto isReal = [](DType each) { return isFloat(each) || isInteger(each); };
    if (!isReal(type) || !isReal(zeroPoint.dtype())) {
        return std::nullopt;
    }
    const Tensor converted = convert(zeroPoint, type);
    return toVector<double>(converted) == toVector<double>(zeroPoint) ? std::optional(converted) : std::nullopt;
}

bool hasOneScale(const Graph& graph, const ValueQuantization& quantization) {
    if (quantization.scale.stored) {
        return quantization.scale.stored->size() == 1;
    }
    const std::optional<Shape> shape = graph.value(quantization.scale.value).type().fixedShape();
    return shape && std::ranges::count(*shape, 1) == std::ssize(*shape);
}

/// Scales that vary along an axis do not survive a node that moves elements.
void handOnQuantization(Graph& graph, const Node& node, const OperatorTraits& traits) {
    const bool mixesInputs = traits.family == Family::Concat || traits.family == Family::Where;
    const bool keepsScale = (traits.movement != Movement::Computes && !mixesInputs) || traits.family == Family::Resize;
    if (!keepsScale || node.input(0) == noValue) {
        return;
    }
    const std::optional<ValueQuantization> given = graph.value(node.input(0)).quantization;
    if (!given || !hasOneScale(graph, *given)) {
        return;
    }
    // The further outputs of other operators are indices or masks.
    const std::size_t results = traits.family == Family::Split ? node.outputs.size() : 1;
    for (std::size_t i = 0; i < results; ++i) {
        if (node.output(i) != noValue && !graph.value(node.output(i)).quantization) {
            graph.values[node.output(i)].quantization = given;
        }
    }
}

bool keepsAxes(const OperatorTraits& traits) {
    constexpr Family keepers[] = {Family::Quantize, Family::Dequantize, Family::FakeQuantize, Family::Concat,
                                  Family::Pad,      Family::Resize,     Family::Dropout};
    return traits.isElementwise || traits.category == OpCategory::Activation ||
           std::ranges::count(keepers, traits.family) > 0;
}

/// Between the result of a node that keeps its axes and each computed operand of the same rank.
void shareLayout(Graph& graph, const Node& node) {
    ValueInfo& result = graph.values[node.output(0)];
    for (const ValueId input : node.inputs) {
        if (input == noValue || graph.value(input).weight) {
            continue;
        }
        ValueInfo& operand = graph.values[input];
        if (operand.layout == result.layout) {
            continue;
        }
        const auto& operandDims = operand.type().dims;
        const auto& resultDims = result.type().dims;
        if (!operandDims || !resultDims || operandDims->size() != resultDims->size()) {
            continue;
        }
        if (result.layout == TensorLayout::Unknown) {
            result.layout = operand.layout;
        } else if (operand.layout == TensorLayout::Unknown) {
            operand.layout = result.layout;
        }
    }
}

}  // namespace

std::optional<Quantization> quantizationOf(const ValueInfo& value, const ValueReader& read) {
    if (!value.quantization) {
        return std::nullopt;
    }
    const auto& [scaleAt, zeroPointAt, axis, blockSize] = *value.quantization;
    const std::optional<Tensor> scale = tensorOf(scaleAt, blockSize, read);
    if (!scale) {
        return std::nullopt;
    }
    Quantization quantization{.scale = *scale, .axis = axis, .blockSize = blockSize};
    if (zeroPointAt.isGiven()) {
        if (const std::optional<Tensor> zeroPoint = tensorOf(zeroPointAt, blockSize, read)) {
            quantization.zeroPoint = inType(*zeroPoint, value.type().dtype);
        }
        if (!quantization.zeroPoint) {
            return std::nullopt;
        }
    }
    return quantization;
}

std::optional<Quantization> storedQuantizationOf(const ValueInfo& value) {
    return quantizationOf(value, [](ValueId) { return Value(); });
}

std::string describeStoredQuantization(const ValueInfo& value) {
    if (!value.quantization || !value.quantization->scale.stored) {
        return {};
    }
    const auto& [scale, zeroPoint, axis, blockSize] = *value.quantization;
    if (blockSize != 0) {
        return text("a scale for each {} along axis {}", blockSize, axis);
    }
    if (scale.stored->size() != 1) {
        return text("{} scales along axis {}", scale.stored->size(), axis);
    }
    const std::optional<Quantization> meaning = storedQuantizationOf(value);
    return !meaning ? std::string()
                    : text("scale {:.4g}, zero {}", toScalar<double>(meaning->scale),
                           meaning->zeroPoint ? elementText(*meaning->zeroPoint, 0) : "0");
}

std::optional<std::int64_t> channelAxis(TensorLayout layout, std::int64_t rank) {
    if (layout == TensorLayout::Unknown || rank < 2) {
        return std::nullopt;
    }
    return layout == TensorLayout::ChannelsFirst ? 1 : rank - 1;
}

void spreadMeanings(Graph& graph) {
    std::vector<const Node*> keepers;
    for (const Node& node : graph.nodes) {
        const OperatorTraits traits = traitsOf(node);
        handOnQuantization(graph, node, traits);
        if (traits.layout != TensorLayout::Unknown) {
            for (const ValueId id : {node.input(0), node.output(0)}) {
                if (id != noValue && graph.value(id).layout == TensorLayout::Unknown) {
                    graph.values[id].layout = traits.layout;
                }
            }
        } else if (keepsAxes(traits) && node.output(0) != noValue) {
            keepers.push_back(&node);
        }
    }
    for (const Node* node : keepers) {
        shareLayout(graph, *node);
    }
    std::ranges::reverse(keepers);
    for (const Node* node : keepers) {
        shareLayout(graph, *node);
    }
}

}  // namespace graphstep

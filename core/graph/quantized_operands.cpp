#include "core/graph/quantized_operands.h"

#include <algorithm>

namespace graphstep {
namespace {

/// Where an ONNX operator keeps the scale of a quantised operand; the zero point follows it.
struct ScalePosition {
    std::string_view op;
    int input;  ///< -1 for the first output.
    std::size_t scale;
};

constexpr ScalePosition scalePositions[] = {
    {"DequantizeLinear", 0, 1}, {"QuantizeLinear", -1, 1},     {"QLinearConv", 0, 1},
    {"QLinearConv", 3, 4},      {"QLinearConv", -1, 6},        {"QLinearMatMul", 0, 1},
    {"QLinearMatMul", 3, 4},    {"QLinearMatMul", -1, 6},      {"QLinearAdd", 0, 1},
    {"QLinearAdd", 3, 4},       {"QLinearAdd", -1, 6},         {"QLinearMul", 0, 1},
    {"QLinearMul", 3, 4},       {"QLinearMul", -1, 6},         {"QLinearConcat", -1, 0},
    {"QGemm", -1, 7},           {"QLinearSigmoid", -1, 3},     {"QLinearLeakyRelu", -1, 3},
    {"QLinearSoftmax", -1, 3},  {"QLinearAveragePool", -1, 3}, {"QLinearGlobalAveragePool", -1, 3},
};

constexpr std::string_view scaleKeepers[] = {"Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "MaxPool",
                                             "Split",   "Slice",   "Gather",  "Resize",    "Identity"};

ValueId at(const std::vector<ValueId>& ids, std::size_t position) {
    return position < ids.size() ? ids[position] : noValue;
}

std::int64_t integerAttribute(const Node& node, std::string_view name, std::int64_t fallback) {
    const Attribute* attribute = node.findAttribute(name);
    const auto* number = attribute != nullptr ? std::get_if<std::int64_t>(&attribute->value) : nullptr;
    return number != nullptr ? *number : fallback;
}

std::optional<QuantizedOperand> quantizationAt(const Node& node, ValueId value) {
    if (node.op == "DynamicQuantizeLinear" && at(node.outputs, 0) == value && at(node.outputs, 1) != noValue) {
        return QuantizedOperand{node.outputs[1], at(node.outputs, 2)};
    }
    for (const auto& [op, input, scale] : scalePositions) {
        if (node.op == op && (input < 0 ? at(node.outputs, 0) : at(node.inputs, input)) == value &&
            at(node.inputs, scale) != noValue) {
            // Scales go by filter in a convolution, and by rows of the left or columns of the right in a product.
            const std::int64_t axis = op == "QLinearConv"     ? 0
                                      : op == "QLinearMatMul" ? (input == 3 ? -1 : -2)
                                                              : integerAttribute(node, "axis", 1);
            return QuantizedOperand{node.inputs[scale], at(node.inputs, scale + 1), axis,
                                    integerAttribute(node, "block_size", 0)};
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<QuantizedOperand> findQuantization(const Graph& graph, ValueId value) {
    constexpr int farthest = 16;
    for (int distance = 0; value != noValue && distance < farthest; ++distance) {
        const ValueInfo& info = graph.value(value);
        std::vector<NodeId> neighbours = info.consumers;
        neighbours.insert(neighbours.begin(), info.producer);
        for (const NodeId id : neighbours) {
            const std::optional<QuantizedOperand> found =
                id != noNode ? quantizationAt(graph.nodes[id], value) : std::nullopt;
            // Scales that vary along an axis do not survive the nodes in between.
            if (found && (distance == 0 ||
                          elementCount(graph.value(found->scale).type().fixedShape().value_or(Shape{0})) == 1)) {
                return found;
            }
        }
        const bool keepsScale =
            info.producer != noNode && std::ranges::count(scaleKeepers, graph.nodes[info.producer].op) > 0;
        value = keepsScale ? at(graph.nodes[info.producer].inputs, 0) : noValue;
    }
    return std::nullopt;
}

}  // namespace graphstep

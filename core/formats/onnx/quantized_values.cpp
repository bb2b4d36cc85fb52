#include <optional>

#include "core/formats/onnx/onnx_dialect.h"

namespace graphstep::onnxformat {
namespace {

constexpr int result = -1;

/// The inputs that hold the scale and the zero point of one of an operator's inputs, or of its result.
struct Positions {
    std::string_view op;
    int operand;
    std::size_t scale;
    std::size_t zeroPoint;
    std::optional<std::int64_t> axis;  ///< None if the attribute gives it.
};

// Scales go by filter in a convolution, and by rows of the left or columns of the right in a product.
constexpr Positions positions[] = {
    {"QuantizeLinear", result, 1, 2},
    {"DequantizeLinear", 0, 1, 2},
    {"QLinearConv", 0, 1, 2, 0},
    {"QLinearConv", 3, 4, 5, 0},
    {"QLinearConv", result, 6, 7, 0},
    {"QLinearMatMul", 0, 1, 2, -2},
    {"QLinearMatMul", 3, 4, 5, -1},
    {"QLinearMatMul", result, 6, 7, -2},
    {"QGemm", 0, 1, 2, 0},
    {"QGemm", 3, 4, 5, 1},
    {"QGemm", result, 7, 8, 1},
    {"MatMulIntegerToFloat", 0, 2, 4, -2},
    {"MatMulIntegerToFloat", 1, 3, 5, -1},
    {"DynamicQuantizeMatMul", 1, 2, 3, -1},
    {"DynamicQuantizeLSTM", 1, 8, 9, -1},
    {"DynamicQuantizeLSTM", 2, 10, 11, -1},
    {"QAttention", 0, 3, 6, 0},
    {"QAttention", 1, 4, 7, -1},
    {"QLinearAdd", 0, 1, 2},
    {"QLinearAdd", 3, 4, 5},
    {"QLinearAdd", result, 6, 7},
    {"QLinearMul", 0, 1, 2},
    {"QLinearMul", 3, 4, 5},
    {"QLinearMul", result, 6, 7},
    {"QLinearWhere", 1, 2, 3},
    {"QLinearWhere", 4, 5, 6},
    {"QLinearWhere", result, 7, 8},
    {"QLinearConcat", result, 0, 1},
    {"QLinearSigmoid", 0, 1, 2},
    {"QLinearSigmoid", result, 3, 4},
    {"QLinearLeakyRelu", 0, 1, 2},
    {"QLinearLeakyRelu", result, 3, 4},
    {"QLinearSoftmax", 0, 1, 2},
    {"QLinearSoftmax", result, 3, 4},
    {"QLinearReduceMean", 0, 1, 2},
    {"QLinearReduceMean", result, 3, 4},
    {"QLinearAveragePool", 0, 1, 2},
    {"QLinearAveragePool", result, 3, 4},
    {"QLinearGlobalAveragePool", 0, 1, 2},
    {"QLinearGlobalAveragePool", result, 3, 4},
};

/// The first to speak of a value decides, which is its producer if that does.
void mark(Graph& graph, ValueId value, const ValueQuantization& quantization) {
    if (value != noValue && quantization.scale.isGiven() && !graph.value(value).quantization) {
        graph.values[value].quantization = quantization;
    }
}

void markByPosition(Graph& graph, const Node& node, const Positions& at) {
    const bool isTransposed = at.op == "QGemm" && at.operand == 3 && integerAttribute(node, "transB", 0) != 0;
    std::int64_t axis = isTransposed ? 0 : at.axis.value_or(integerAttribute(node, "axis", 1));
    if (at.op == "DynamicQuantizeLSTM" && node.input(at.scale) != noValue) {
        // One scale for each direction, or one for each column of each.
        const TypeInfo& scale = graph.value(node.input(at.scale)).type();
        axis = scale.dims && scale.dims->size() == 1 ? 0 : axis;
    }
    mark(graph, at.operand == result ? node.output(0) : node.input(at.operand),
         {{node.input(at.scale)}, {node.input(at.zeroPoint)}, axis, integerAttribute(node, "block_size", 0)});
}

const Node* soleReader(const Graph& graph, ValueId value, std::string_view op) {
    if (value == noValue || graph.value(value).consumers.size() != 1) {
        return nullptr;
    }
    const Node& node = graph.nodes[graph.value(value).consumers[0]];
    return node.op == op ? &node : nullptr;
}

ValueId otherOperand(const Node& node, ValueId one) {
    return node.input(0) == one ? node.input(1) : node.input(1) == one ? node.input(0) : noValue;
}

/// MatMulInteger and ConvInteger take no scales. Quantisers cast their sums and multiply those by the product of the
/// operands' scales, so the right operand's is the factor that is not the left's.
ValueId scaleOfRightOperand(const Graph& graph, const Node& node) {
    if (node.input(0) == noValue || !graph.value(node.input(0)).quantization) {
        return noValue;
    }
    const Node* bias = soleReader(graph, node.output(0), "Add");
    const Node* cast = soleReader(graph, bias != nullptr ? bias->output(0) : node.output(0), "Cast");
    const Node* scaling = cast != nullptr ? soleReader(graph, cast->output(0), "Mul") : nullptr;
    const ValueId scales = scaling != nullptr ? otherOperand(*scaling, cast->output(0)) : noValue;
    if (scales == noValue || graph.value(scales).producer == noNode) {
        return noValue;
    }
    const Node& product = graph.nodes[graph.value(scales).producer];
    return product.op == "Mul" ? otherOperand(product, graph.value(node.input(0)).quantization->scale.value) : noValue;
}

}  // namespace

void markQuantizedValues(Graph& graph) {
    for (const Node& node : graph.nodes) {
        const OperatorTraits traits = traitsOf(node);
        if (traits.rounds == Rounding::None && !traits.multipliesIntegers && traits.family != Family::Dequantize) {
            continue;
        }
        for (const Positions& at : positions) {
            if (at.op == node.op) {
                markByPosition(graph, node, at);
            }
        }
        if (node.op == "DynamicQuantizeLinear") {
            mark(graph, node.output(0), {{node.output(1)}, {node.output(2)}});
        } else if (node.op == "MatMulInteger" || node.op == "ConvInteger") {
            mark(graph, node.input(1),
                 {{scaleOfRightOperand(graph, node)}, {node.input(3)}, traits.family == Family::Conv ? 0 : -1});
        } else if (node.op == "QLinearConcat") {
            for (std::size_t i = 2; i < node.inputs.size(); i += 3) {
                mark(graph, node.input(i), {{node.input(i + 1)}, {node.input(i + 2)}});
            }
        }
    }
}

}  // namespace graphstep::onnxformat

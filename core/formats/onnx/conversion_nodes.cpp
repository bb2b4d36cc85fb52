#include "core/formats/onnx/conversion_nodes.h"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/tensor_proto.h"
#include "core/graph/graph_builder.h"
#include "core/tensor/convert.h"

namespace graphstep::onnxformat {
namespace {

constexpr std::int64_t recentOpset = 21;

ValueId append(Graph& graph, Node node, std::string_view suffix, DType result) {
    node.dialect = &dialect;
    node.name = text("{}_{}", graph.value(node.inputs[0]).name(), suffix);
    node.outputs = {addValue(graph, node.name, {.dtype = result})};
    return graph.nodes.emplace_back(std::move(node)).outputs[0];
}

ValueId cast(Graph& graph, ValueId source, DType from, DType to, std::int64_t opset) {
    if (from == to) {
        return source;
    }
    onnx::TensorProto coded;
    tensorToProto(Tensor::zeros(to, {0}), coded);
    const auto firstOpset = [](DType type) {
        return isFloat(type) && bitWidth(type) <= 8 ? 19 : type == DType::BF16 ? 13 : 6;
    };
    return append(graph,
                  {.op = "Cast",
                   .version = std::max<std::int64_t>({opset, firstOpset(from), firstOpset(to)}),
                   .inputs = {source},
                   .attributes = {{"to", std::int64_t{coded.data_type()}}}},
                  name(to), to);
}

Node quantizer(Graph& graph, std::string op, ValueId source, const Encoding& codes, std::int64_t opset) {
    const Quantization& meaning = *codes.meaning;
    const bool isByAxis = meaning.scale.size() > 1;
    const Shape shape = isByAxis ? Shape{meaning.scale.size()} : Shape();
    const Tensor zeroPoint =
        meaning.zeroPoint ? convert(*meaning.zeroPoint, codes.type).reshaped(shape) : Tensor::zeros(codes.type, shape);
    const std::string stem = graph.value(source).name();
    const ValueId scale =
        addValue(graph, stem + "_scale", {}, Weight::of(convert(meaning.scale, DType::F32).reshaped(shape)));
    Node node{.op = std::move(op),
              .version = std::max<std::int64_t>(opset, bitWidth(codes.type) != 8 ? recentOpset
                                                       : isByAxis                ? 13
                                                                                 : 10),
              .inputs = {source, scale, addValue(graph, stem + "_zero_point", {}, Weight::of(zeroPoint))}};
    if (isByAxis) {
        node.attributes.push_back({"axis", meaning.axis});
    }
    return node;
}

}  // namespace

bool isConvertible(const Encoding& encoding) {
    const DType type = encoding.type;
    if (!encoding.meaning) {
        return type == DType::Bool || (isFloat(type) && bitWidth(type) >= 16) ||
               (isInteger(type) && bitWidth(type) >= 8 && type != DType::I48);
    }
    const Quantization& meaning = *encoding.meaning;
    return isInteger(type) && (bitWidth(type) == 8 || bitWidth(type) == 16) && meaning.blockSize == 0 &&
           (!meaning.zeroPoint || meaning.zeroPoint->size() == meaning.scale.size());
}

ValueId appendConversion(Graph& graph, ValueId source, const Encoding& from, const Shape& permutation,
                         const Encoding& to, std::int64_t opset) {
    ValueId value = source;
    DType type = from.type;
    if (from.meaning) {
        type = DType::F32;
        value = append(graph, quantizer(graph, "DequantizeLinear", value, from, opset), "dequantized", type);
    }
    if (!permutation.empty()) {
        value = append(graph,
                       {.op = "Transpose", .version = opset, .inputs = {value}, .attributes = {{"perm", permutation}}},
                       "transposed", type);
    }
    value = cast(graph, value, type, to.meaning ? DType::F32 : to.type, opset);
    return to.meaning ? append(graph, quantizer(graph, "QuantizeLinear", value, to, opset), "quantized", to.type)
                      : value;
}

ValueId appendCopy(Graph& graph, ValueId source, std::int64_t opset) {
    return append(graph, {.op = "Identity", .version = opset, .inputs = {source}}, "copy",
                  graph.value(source).type().dtype);
}

std::int64_t opsetOf(const Graph& graph) {
    for (const Graph* each : allGraphs(graph)) {
        for (const Node& node : each->nodes) {
            if (node.dialect == &dialect && node.domain.empty()) {
                return node.version;
            }
        }
    }
    return recentOpset;
}

}  // namespace graphstep::onnxformat

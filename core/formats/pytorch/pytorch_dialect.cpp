#include "core/formats/pytorch/pytorch_dialect.h"

#include "core/base/error.h"
#include "core/formats/pytorch/operands.h"
#include "core/formats/pytorch/pytorch_format.h"
#include "core/graph/variables.h"
#include "core/tensor/convert.h"

namespace graphstep::pytorchformat {
namespace {

OperatorSchema schema(const Graph& /*graph*/, const Node& node) {
    OperatorSchema described;
    for (const OperandName& name : operandNames(node)) {
        described.inputNames.push_back(name.item ? text("{}[{}]", name.argument, *name.item) : name.argument);
    }
    if (node.domain == ownDomain) {
        described.documentation =
            node.op == "write_back"
                ? "Added by graphstep. A node wrote to a view of **self**, and a later one reads what they share. This "
                  "gives **self** with the view's elements replaced by **written**."
                : "Added by graphstep. The program changes this buffer, so it is kept from one run to the next.";
    }
    return described;
}

bool isRedundant(const Node& node, std::string_view attribute) {
    if (isAmong(attribute, "device layout pin_memory memory_format non_blocking cudnn_enable cudnn_enabled")) {
        return true;
    }
    const Family family = familyOf(node);
    if (family == Family::Conv || family == Family::MaxPool || family == Family::AveragePool) {
        return isAmong(attribute, "stride dilation padding kernel_size");
    }
    // It is written only if a later argument is.
    return attribute == "eps" || (attribute == "dropout_p" && describe(node.findAttribute(attribute)->value) == "0");
}

/// Scales are doubles in the file, and PyTorch computes with them as floats.
QuantizationParameter parameterOf(const Graph& graph, ValueId id, DType type) {
    const Weight::Pointer weight = id != noValue ? graph.value(id).weight : nullptr;
    if (!weight || weight->availability() != Weight::Availability::Stored || type == DType::Unknown) {
        return {.value = id};
    }
    return {.stored =
                Weight::computed(type, weight->shape(), [weight, type] { return convert(weight->load(), type); })};
}

void markQuantizedValues(Graph& graph) {
    for (const Node& node : graph.nodes) {
        const Family family = familyOf(node);
        const ValueId codes = family == Family::Quantize     ? node.output(0)
                              : family == Family::Dequantize ? node.input(0)
                                                             : noValue;
        if (codes == noValue || node.input(1) == noValue || graph.value(codes).quantization) {
            continue;
        }
        const Attribute* axis = node.findAttribute("axis");
        const auto* number = axis != nullptr ? std::get_if<std::int64_t>(&axis->value) : nullptr;
        graph.values[codes].quantization = {.scale = parameterOf(graph, node.input(1), DType::F32),
                                            .zeroPoint = parameterOf(graph, node.input(2), DType::I64),
                                            .axis = number != nullptr ? *number : 0};
    }
}

std::string variableOf(const Node& node, std::string_view op) {
    const Attribute* id = node.domain == ownDomain && node.op == op ? node.findAttribute("variable_id") : nullptr;
    return id != nullptr ? describe(id->value) : "";
}

std::vector<StateVariable> variables(const Model& model) {
    return variablesOfNodes(
        model.graph, [](const Node& node) { return variableOf(node, "ReadValue"); },
        [](const Node& node) { return variableOf(node, "Assign"); });
}

constexpr const Format* formats[] = {&exportedProgram};

}  // namespace

constinit const Dialect dialect{
    .name = "pytorch",
    .title = "PyTorch",
    .formats = formats,
    .extensions = "pt2",
    .traits = operatorTraits,
    .schema = schema,
    .settings = commonSettings,
    .isRedundant = isRedundant,
    .annotate = markQuantizedValues,
    .variables = variables,
};

}  // namespace graphstep::pytorchformat

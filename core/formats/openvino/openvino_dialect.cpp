#include "core/formats/openvino/openvino_dialect.h"
#include "core/graph/variables.h"

#include <algorithm>
#include <filesystem>

#include "core/formats/dequantization_chain.h"
#include "core/formats/openvino/exposed_ir.h"
#include "core/formats/openvino/openvino_format.h"
#include "core/formats/openvino/operand_names.h"
#include "core/formats/openvino/spellings.h"
#include "core/formats/settings_reader.h"

namespace graphstep::openvinoformat {
namespace {

void readWindow(SettingsReader& reader) {
    SettingsReader::Integers pads = reader.list("pads_begin");
    std::ranges::copy(reader.list("pads_end"), std::back_inserter(pads));
    reader.readWindow(pads);
}

void readPool(SettingsReader& reader, Family family) {
    readWindow(reader);
    reader.setList("kernel_shape", reader.list("kernel"));
    reader.set("ceil_mode", reader.word("rounding_type", "floor") != "floor" ? "1" : "0",
               reader.lacks("rounding_type"));
    if (family == Family::AveragePool) {
        reader.set("count_include_pad", reader.integer("exclude-pad", 0) != 0 ? "0" : "1", reader.lacks("exclude-pad"));
    }
}

void readFamily(SettingsReader& reader, Family family) {
    switch (family) {
        case Family::Conv:
        case Family::ConvTranspose:
            readWindow(reader);
            break;
        case Family::MaxPool:
        case Family::AveragePool:
            readPool(reader, family);
            break;
        case Family::Softmax:
        case Family::LogSoftmax:
        case Family::Concat:
        case Family::TopK:
            reader.copyAxis(1);
            break;
        case Family::GatherElements:
            reader.copyAxis(0);
            break;
        case Family::Gather:
            reader.setAxes("axis", reader.operand(2));
            break;
        case Family::Split:
            reader.setAxes("axis", reader.operand(1));
            break;
        case Family::Scatter: {
            const std::string reduction = reader.word("reduction", "none");
            reader.set("reduction",
                       reduction == "sum"    ? "add"
                       : reduction == "prod" ? "mul"
                                             : reduction,
                       reader.lacks("reduction"));
            break;
        }
        case Family::Transpose:
            reader.setList("perm", reader.operand(1));
            break;
        case Family::Resize:
            reader.readResize(reader.node().version >= 4);
            break;
        case Family::Lstm:
        case Family::Gru:
        case Family::Rnn:
            reader.readRecurrence();
            break;
        case Family::Pad:
            reader.set("mode", reader.word("pad_mode", "constant"), reader.lacks("pad_mode"));
            break;
        case Family::Gelu:
            reader.set("approximate", reader.word("approximation_mode", "") == "tanh" ? "tanh" : "none",
                       reader.lacks("approximation_mode"));
            break;
        case Family::BatchNormalization:
            reader.set("training_mode", "0", true);
            break;
        case Family::Cast:
            if (const DType type = typeNamed(reader.word("destination_type", "")); type != DType::Unknown) {
                reader.set("to", std::string(name(type)), false);
            }
            break;
        default:
            break;
    }
}

Settings commonSettings(const NodeView& view) {
    SettingsReader reader(view);
    const OperatorTraits traits = traitsOf(view.node);
    readFamily(reader, traits.family);
    if (traits.reducesAxes) {
        reader.setAxes("axes", reader.operand(1));
    }
    reader.readReals();
    return reader.take();
}

bool isRedundant(const Node& node, std::string_view attribute) {
    // Where a constant lies in its file says nothing about it.
    if (node.isConstant && (attribute == "offset" || attribute == "size")) {
        return true;
    }
    if (attribute == "destination_type" || attribute == "pad_mode" || attribute == "approximation_mode") {
        const Family family = familyOf(node);
        return family == Family::Cast || family == Family::Pad || family == Family::Gelu;
    }
    constexpr std::string_view renamed[] = {"pads_begin", "pads_end", "exclude-pad", "kernel", "rounding_type", "eps"};
    return std::ranges::count(renamed, attribute) > 0;
}

/// Only weights: the same three nodes after an input are how OpenVINO writes preprocessing.
void markCompressedWeights(Graph& graph) {
    for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
        if (graph.value(id).weight) {
            graph.values[id].quantization = findDequantizationChain(graph, id);
        }
    }
}

EngineModel engineModel(const Model& model, const std::vector<ValueId>& exposed) {
    EngineModel given{.bytes = exposedIr(model, exposed)};
    if (!model.companionFiles.empty()) {
        given.weights = std::filesystem::absolute(model.companionFiles.front()).string();
    }
    return given;
}

constexpr std::string_view engines[] = {"openvino"};
constexpr EngineExport engineExport{
    .engines = engines,
    .model = engineModel,
    .label = [](const Graph& /*graph*/, ValueId value) { return exposedName(value); },
};

std::string variableOf(const Node& node, std::string_view op) {
    const Attribute* id = node.op == op ? node.findAttribute("variable_id") : nullptr;
    return id != nullptr ? attributeAs<std::string>(*id) : "";
}

std::vector<StateVariable> variables(const Model& model) {
    return variablesOfNodes(
        model.graph, [](const Node& node) { return variableOf(node, "ReadValue"); },
        [](const Node& node) { return variableOf(node, "Assign"); });
}

constexpr const Format* formats[] = {&ir};

}  // namespace

constinit const Dialect dialect{
    .name = "openvino",
    .title = "OpenVINO IR",
    .formats = formats,
    .extensions = "xml",
    .traits = operatorTraits,
    .schema = [](const Graph& /*graph*/,
                 const Node& node) { return OperatorSchema{.inputNames = operandNames(node.op)}; },
    .settings = commonSettings,
    .isRedundant = isRedundant,
    .annotate = markCompressedWeights,
    .engineExport = &engineExport,
    .variables = variables,
};

}  // namespace graphstep::openvinoformat

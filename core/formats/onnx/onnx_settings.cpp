#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/schemas.h"
#include "core/formats/settings_reader.h"

namespace graphstep::onnxformat {
namespace {

void readPool(SettingsReader& reader, Family family) {
    reader.readWindow(reader.list("pads"));
    reader.setList("kernel_shape", reader.list("kernel_shape"));
    reader.set("ceil_mode", reader.integer("ceil_mode", 0) != 0 ? "1" : "0", reader.lacks("ceil_mode"));
    if (family == Family::AveragePool) {
        reader.copyInteger("count_include_pad", 0);
    }
}

void readNormalization(SettingsReader& reader) {
    const Node& node = reader.node();
    const bool hasAxis =
        node.op == "LayerNormalization" || node.op == "RMSNormalization" || node.op == "SimplifiedLayerNormalization";
    if (hasAxis) {
        reader.copyAxis(-1);
    }
    if (hasAxis || node.op == "BatchNormalization" || node.op == "InstanceNormalization" ||
        node.op == "GroupNormalization") {
        reader.set("epsilon", "1e-05", true);  // Until readReals() finds one.
    }
    if (node.op == "BatchNormalization") {
        // Before operator set 14, asking for the statistics is what says so.
        reader.copyInteger("training_mode", node.version < 14 && node.output(1) != noValue ? 1 : 0);
    }
}

void readFamily(SettingsReader& reader, Family family) {
    const Node& node = reader.node();
    switch (family) {
        case Family::Conv:
        case Family::ConvTranspose:
            reader.readWindow(reader.list("pads"));
            break;
        case Family::MaxPool:
        case Family::AveragePool:
            readPool(reader, family);
            break;
        case Family::Softmax:
        case Family::LogSoftmax:
            reader.copyAxis(node.version >= 13 || !node.domain.empty() ? -1 : 1);
            reader.setSpan(node.version < 13 && node.domain.empty());
            break;
        case Family::TopK:
            reader.copyAxis(-1);
            break;
        case Family::Concat:
            reader.copyAxis(1);
            break;
        case Family::Gather:
            reader.copyAxis(reader.integer("gather_axis", 0));
            break;
        case Family::GatherElements:
        case Family::Split:
            reader.copyAxis(0);
            break;
        case Family::Scatter:
            reader.copyWord("reduction", "none");
            break;
        case Family::Transpose:
            reader.setList("perm", reader.list("perm"));
            break;
        case Family::Resize:
            reader.readResize(node.version >= 11);
            if (node.version < 11) {
                // What the operator did before it had these attributes.
                reader.set("coordinate_transformation_mode", "asymmetric", true);
            }
            break;
        case Family::Lstm:
        case Family::Gru:
        case Family::Rnn:
            reader.readRecurrence();
            break;
        case Family::Pad:
            reader.copyWord("mode", "constant");
            break;
        case Family::Clip:
            reader.copyRealOperand("min", 1);
            reader.copyRealOperand("max", 2);
            break;
        case Family::Gelu:
            reader.copyWord("approximate", "none");
            break;
        case Family::Cast:
            if (const std::int64_t code = integerAttribute(node, "to", 0); code != 0) {
                reader.set("to", std::string(name(dtypeFromCode(code))), false);
            }
            break;
        default:
            break;
    }
}

}  // namespace

Settings commonSettings(const NodeView& view) {
    SettingsReader reader(view);
    const OperatorTraits traits = traitsOf(view.node);
    readFamily(reader, traits.family);
    if (traits.reducesAxes) {
        const bool isOperand = reader.lacks("axes") && view.node.domain.empty();
        reader.setAxes("axes", isOperand ? reader.operand(1) : reader.list("axes"));
    } else if (traits.category == OpCategory::Normalization) {
        readNormalization(reader);
    }
    reader.readReals();
    return reader.take();
}

}  // namespace graphstep::onnxformat

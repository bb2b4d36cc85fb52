#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/settings_reader.h"
#include "core/formats/tflite/tflite_dialect.h"

namespace graphstep::tfliteformat {
namespace {

using Integers = SettingsReader::Integers;

/// The attributes <prefix>d<suffix>, <prefix>h<suffix> and <prefix>w<suffix> that the node has, in that order.
Integers perAxis(const SettingsReader& reader, std::string_view prefix, std::string_view suffix) {
    Integers values;
    for (const char axis : {'d', 'h', 'w'}) {
        if (const std::string key = text("{}{}{}", prefix, axis, suffix); !reader.lacks(key)) {
            values.push_back(reader.integer(key, 1));
        }
    }
    return values;
}

/// Empty if it is not known.
Shape shapeOf(const NodeView& view, ValueId id) {
    if (id == noValue) {
        return {};
    }
    const ValueInfo& info = view.graph.value(id);
    if (const std::optional<Shape> fixed = info.type().fixedShape()) {
        return *fixed;
    }
    const Value seen = view.valueOf(id);
    return seen.isTensor() ? seen.tensor().shape() : Shape();
}

/// SAME is also given as the pads that it comes to, so that it can be compared with a node that lists them.
void readWindow(SettingsReader& reader, const NodeView& view, Family family) {
    const Integers strides = perAxis(reader, "stride_", "");
    Integers dilations = perAxis(reader, "dilation_", "_factor");
    dilations.resize(strides.size(), 1);
    reader.setList("strides", strides);
    reader.setList("dilations", dilations);
    Integers kernel{reader.integer("filter_height", 0), reader.integer("filter_width", 0)};
    if (family == Family::Conv || family == Family::ConvTranspose) {
        const Shape weights = shapeOf(view, view.node.input(1));
        const auto first = weights.begin() + (weights.size() == 4 ? 1 : 0);
        kernel = weights.size() == strides.size() + 2 ? Integers(first, first + std::ssize(strides)) : Integers();
    } else {
        reader.setList("kernel_shape", kernel);
    }
    Integers pads(2 * strides.size());
    if (reader.word("padding", "same") == "same") {
        reader.set("auto_pad", "same_upper", false);
        const Shape image = shapeOf(view, family == Family::ConvTranspose ? view.node.output(0) : view.node.input(0));
        if (image.size() != strides.size() + 2 || kernel.size() != strides.size() ||
            std::ranges::any_of(strides, [](std::int64_t stride) { return stride <= 0; })) {
            return;
        }
        for (std::size_t axis = 0; axis < strides.size(); ++axis) {
            const std::int64_t lastStart = (image[axis + 1] - 1) / strides[axis] * strides[axis];
            const std::int64_t total =
                std::max<std::int64_t>(lastStart + (kernel[axis] - 1) * dilations[axis] + 1 - image[axis + 1], 0);
            pads[axis] = total / 2;
            pads[axis + strides.size()] = total - total / 2;
        }
    }
    reader.setList("pads", pads);
    if (family == Family::AveragePool) {
        reader.set("count_include_pad", "0", true);
    }
}

void readResize(SettingsReader& reader) {
    const bool isNearest = reader.node().op == "RESIZE_NEAREST_NEIGHBOR";
    const bool alignsCorners = reader.integer("align_corners", 0) != 0;
    const bool hasCentres = reader.integer("half_pixel_centers", 0) != 0;
    reader.set("mode", isNearest ? "nearest" : "linear", false);
    reader.set("coordinate_transformation_mode",
               alignsCorners ? "align_corners"
               : hasCentres  ? "half_pixel"
                             : "asymmetric",
               false);
    if (isNearest) {
        reader.set("nearest_mode", alignsCorners || hasCentres ? "round_prefer_ceil" : "floor", false);
    }
}

void readFamily(SettingsReader& reader, const NodeView& view, Family family) {
    const std::string& op = view.node.op;
    switch (family) {
        case Family::Conv:
        case Family::ConvTranspose:
        case Family::MaxPool:
        case Family::AveragePool:
            readWindow(reader, view, family);
            break;
        case Family::Resize:
            readResize(reader);
            break;
        case Family::Softmax:
        case Family::LogSoftmax:
            reader.setAxes("axis", {-1});
            reader.setSpan(false);
            break;
        case Family::TopK:
            reader.setAxes("axis", {-1});
            break;
        case Family::Concat:
            if (op != "PACK") {
                reader.copyAxis(0);
            }
            break;
        case Family::Gather:
            reader.copyAxis(0);
            break;
        case Family::Split:
            reader.setAxes(
                "axis", op == "UNPACK" ? Integers{reader.integer("axis", 0)} : reader.operand(op == "SPLIT" ? 1 : 2));
            break;
        case Family::ArgMax:
        case Family::ArgMin:
            reader.setAxes("axis", reader.operand(1));
            break;
        case Family::Transpose:
            reader.setList("perm", reader.operand(1));
            break;
        case Family::Pad:
            reader.copyWord("mode", "constant");
            break;
        case Family::Gelu:
            reader.set("approximate", reader.integer("approximate", 0) != 0 ? "tanh" : "none", false);
            break;
        case Family::Clip:
            reader.set("min", op == "RELU_N1_TO_1" ? "-1" : "0", false);
            reader.set("max", op == "RELU6" ? "6" : "1", false);
            break;
        default:
            break;
    }
}

}  // namespace

Settings commonSettings(const NodeView& view) {
    SettingsReader reader(view);
    const OperatorTraits traits = traitsOf(view.node);
    readFamily(reader, view, traits.family);
    if (traits.reducesAxes) {
        reader.setAxes("axes", reader.operand(1));
    } else if (view.node.op == "LEAKY_RELU") {
        reader.copyReal("alpha", "alpha");
    }
    return reader.take();
}

bool isRedundant(const Node& node, std::string_view attribute) {
    constexpr std::string_view elsewhere =
        "align_corners half_pixel_centers padding stride_d stride_h stride_w dilation_d_factor dilation_h_factor "
        "dilation_w_factor filter_height filter_width";
    // These follow from the operands, or choose only how a quantised copy rounds.
    constexpr std::string_view idle =
        "asymmetric_quantize_inputs depth_multiplier in_data_type intermediate_scales intermediate_zero_points "
        "new_shape pot_scale_int16 quantized_bias_type";
    const auto isAmong = [&](std::string_view list) { return std::ranges::count(split(list, ' '), attribute) > 0; };
    return isAmong(idle) || (isAmong(elsewhere) && node.op != "L2_POOL_2D");
}

}  // namespace graphstep::tfliteformat

#include <algorithm>

#include "core/base/error.h"
#include "core/formats/pytorch/operands.h"
#include "core/formats/pytorch/pytorch_dialect.h"
#include "core/formats/settings_reader.h"
#include "core/tensor/convert.h"

namespace graphstep::pytorchformat {
namespace {

using Integers = SettingsReader::Integers;

/// A list with an entry for each spatial axis; one entry stands for all.
Integers spatialList(const SettingsReader& reader, std::string_view name, std::size_t axes, const Integers& fallback) {
    const Integers given = reader.list(name);
    const Integers& list = given.empty() ? fallback : given;
    return list.size() == 1 ? Integers(axes, list[0]) : list;
}

void readWindow(SettingsReader& reader, std::size_t axes, const Integers& usualStrides) {
    reader.setList("strides", spatialList(reader, "stride", axes, usualStrides), reader.lacks("stride"));
    reader.setList("dilations", spatialList(reader, "dilation", axes, {1}), reader.lacks("dilation"));
    if (!reader.node().op.ends_with(".padding")) {
        Integers pads = spatialList(reader, "padding", axes, {0});
        const Integers ends = pads;
        pads.insert(pads.end(), ends.begin(), ends.end());
        reader.setList("pads", pads, reader.lacks("padding"));
    }
}

void readPool(SettingsReader& reader, Family family, std::size_t axes) {
    const Integers kernel = spatialList(reader, "kernel_size", axes, {});
    readWindow(reader, axes, kernel);
    reader.setList("kernel_shape", kernel);
    reader.copyInteger("ceil_mode", 0);
    if (family == Family::AveragePool) {
        reader.copyInteger("count_include_pad", 1);
    }
}

void readResize(SettingsReader& reader, std::string_view name) {
    const auto says = [&](std::string_view part) { return name.find(part) != std::string_view::npos; };
    reader.set("mode", says("linear") ? "linear" : says("cubic") ? "cubic" : "nearest", false);
    if (!says("nearest")) {
        // The two half-pixel modes differ only for one output, so naming either would often be a false lead.
        if (reader.integer("align_corners", 0) != 0) {
            reader.set("coordinate_transformation_mode", "align_corners", false);
        }
    } else if (!says("exact")) {
        reader.set("coordinate_transformation_mode", "asymmetric", false);
        reader.set("nearest_mode", "floor", false);
    }
}

void readFamily(SettingsReader& reader, Family family, std::size_t spatialAxes) {
    const std::string_view name = baseName(reader.node().op);
    switch (family) {
        case Family::Conv:
        case Family::ConvTranspose:
            readWindow(reader, spatialAxes, {1});
            break;
        case Family::MaxPool:
        case Family::AveragePool:
            readPool(reader, family, spatialAxes);
            break;
        case Family::Softmax:
        case Family::LogSoftmax:
        case Family::TopK:
            reader.setAxes("axis", {reader.integer("dim", -1)}, reader.lacks("dim"));
            break;
        case Family::Concat:
        case Family::GatherElements:
        case Family::Split:
            if (name != "stack") {
                reader.setAxes("axis", {reader.integer("dim", 0)}, reader.lacks("dim"));
            }
            break;
        case Family::Resize:
            readResize(reader, name);
            break;
        case Family::Pad:
            if (name == "pad") {
                const std::string mode = reader.word("mode", "constant");
                reader.set("mode",
                           mode == "replicate"  ? "edge"
                           : mode == "circular" ? "wrap"
                                                : mode,
                           reader.lacks("mode"));
            }
            break;
        case Family::Gelu:
            reader.copyWord("approximate", "none");
            break;
        case Family::BatchNormalization:
            reader.set("training_mode", std::to_string(reader.integer("training", 0)), reader.lacks("training"));
            break;
        default:
            break;
    }
}

void readReal(SettingsReader& reader, const std::string& key, std::string_view attribute, const char* fallback) {
    reader.set(key, fallback, true);
    reader.copyReal(key, attribute);
}

}  // namespace

Settings commonSettings(const NodeView& view) {
    SettingsReader reader(view);
    const OperatorTraits traits = traitsOf(view.node);
    const std::string_view name = baseName(view.node.op);
    const TypeInfo type = view.node.input(0) != noValue ? view.graph.value(view.node.input(0)).type() : TypeInfo();
    readFamily(reader, traits.family, type.dims ? std::max<std::size_t>(type.dims->size(), 2) - 2 : 0);
    if (traits.reducesAxes && !reader.lacks("dim")) {
        const bool isOneAxis = std::holds_alternative<std::int64_t>(view.node.findAttribute("dim")->value);
        reader.setAxes("axes", isOneAxis ? Integers{reader.integer("dim", 0)} : reader.list("dim"));
    }
    if (isAmong(name, "layer_norm group_norm")) {
        reader.set("epsilon", "1e-05", true);
    } else if (name == "leaky_relu") {
        readReal(reader, "alpha", "negative_slope", "0.01");
    } else if (name == "elu" || name == "celu") {
        readReal(reader, "alpha", "alpha", "1");
    } else if (name == "hardtanh") {
        readReal(reader, "min", "min_val", "-1");
        readReal(reader, "max", "max_val", "1");
    } else if (traits.family == Family::Clip) {
        reader.copyReal("min", "min");
        reader.copyReal("max", "max");
    }
    reader.copyReal("epsilon", "eps");
    return reader.take();
}

}  // namespace graphstep::pytorchformat

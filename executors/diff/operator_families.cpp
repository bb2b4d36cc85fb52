#include "executors/diff/operator_families.h"

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep::compare {
namespace {

using Settings = std::map<std::string, std::string>;
using Integers = std::vector<std::int64_t>;

bool isAmong(std::string_view word, std::string_view list) {
    return list.find(text(" {} ", word)) != std::string_view::npos;
}

/// Each family, and the other names by which dialects know it: in lower case, without underscores.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"conv", " convolution groupconvolution qlinearconv convinteger fusedconv conv1d conv2d conv3d depthwiseconv2d "},
    {"convtranspose", " convolutionbackpropdata groupconvolutionbackpropdata conv2dtranspose transposeconv2d "},
    {"matmul", " gemm qgemm qlinearmatmul matmulinteger fusedmatmul matmulnbits fullyconnected cudabatchmatmul "},
    {"averagepool", " avgpool avgpool2d qlinearaveragepool "},
    {"maxpool", " maxpool2d "},
    {"resize", " interpolate upsample resize2d "},
    {"lstm", " lstmsequence "},
    {"gru", " grusequence "},
    {"rnn", " rnnsequence "},
    {"batchnormalization", " batchnorminference "},
    {"layernormalization", " mvn normalize instancenormalization "},
    {"add", " qlinearadd addscalar "},
    {"sub", " subtract subscalar "},
    {"mul", " multiply qlinearmul multiplyscalar "},
    {"div", " divide dividescalar "},
    {"pow", " power "},
    {"max", " maximum "},
    {"min", " minimum "},
    {"neg", " negative negate "},
    {"prelu", " leakyrelu "},
    {"hardswish", " hswish "},
    {"clip", " clamp "},
    {"cast", " convert convertlike castlike "},
    {"where", " select "},
    {"shape", " shapeof size "},
    {"reshape", " flatten squeeze unsqueeze "},
    {"transpose", " permutedims rearrange "},
    {"expand", " broadcast "},
    {"slice", " stridedslice "},
    {"split", " variadicsplit "},
    {"gather", " take "},
    {"loop", " scan tensoriterator whileloop "},
    {"if", " condif "},
    {"constant", " const "},
};

/// The settings of an ONNX or OpenVINO node under ONNX's names, defaults included.
class SettingsReader {
public:
    explicit SettingsReader(const NodeView& view)
        : view_(view), node_(view.node), isOnnx_(node_.dialect == Dialect::Onnx) {}

    Settings read() {
        const std::string family = familyOf(node_);
        if (isAmong(family, " conv convtranspose maxpool averagepool ")) {
            readWindow(family);
        } else if (isAmong(family, " softmax logsoftmax concat topk gatherelements ")) {
            const bool isLast = isOnnx_ && (family == "topk" || (family.ends_with("softmax") && node_.version >= 13));
            setAxes("axis", Integers{integer("axis", isLast ? -1 : family == "gatherelements" ? 0 : 1)});
        } else if (family == "gather" || family == "split") {
            setAxes("axis", isOnnx_ ? Integers{integer("axis", 0)} : operand(family == "gather" ? 2 : 1));
        } else if (family.starts_with("reduce")) {
            setAxes("axes", node_.findAttribute("axes") != nullptr ? list("axes") : operand(1));
        } else if (family == "transpose") {
            setList("perm", isOnnx_ ? list("perm") : operand(1));
        } else if (family == "resize") {
            readResize();
        } else if (isAmong(family, " lstm gru rnn ")) {
            settings_["direction"] = word("direction", "forward");
            settings_["linear_before_reset"] = std::to_string(integer("linear_before_reset", 0));
        } else if (family == "pad") {
            settings_["mode"] = word(isOnnx_ ? "mode" : "pad_mode", "constant");
        } else if (family == "gelu") {
            settings_["approximate"] =
                word(isOnnx_ ? "approximate" : "approximation_mode", "") == "tanh" ? "tanh" : "none";
        }
        for (const auto& [name, key] : {std::pair("epsilon", "epsilon"),
                                        {"eps", "epsilon"},
                                        {"alpha", "alpha"},
                                        {"min", "min"},
                                        {"max", "max"}}) {
            if (const Attribute* attribute = node_.findAttribute(name)) {
                settings_[key] = text("{:g}", attributeAs<double>(*attribute));
            }
        }
        return settings_;
    }

private:
    template <typename T>
    [[nodiscard]] T get(std::string_view name, const T& fallback) const {
        const Attribute* attribute = node_.findAttribute(name);
        return attribute != nullptr ? attributeAs<T>(*attribute) : fallback;
    }
    [[nodiscard]] std::int64_t integer(std::string_view name, std::int64_t fallback) const {
        return get(name, fallback);
    }
    [[nodiscard]] Integers list(std::string_view name) const { return get<Integers>(name, {}); }
    [[nodiscard]] std::string word(std::string_view name, const char* fallback) const {
        return toLower(get<std::string>(name, fallback));
    }

    [[nodiscard]] Value input(std::size_t index) const {
        return index < node_.inputs.size() && node_.inputs[index] != noValue ? view_.valueOf(node_.inputs[index])
                                                                             : Value();
    }
    [[nodiscard]] Integers operand(std::size_t index) const {
        const Value value = input(index);
        return value.isTensor() ? toVector<std::int64_t>(value.tensor()) : Integers();
    }

    /// Of the first input; 0 if it is not known.
    [[nodiscard]] std::int64_t rank() const {
        const Value data = input(0);
        const bool isDeclared =
            !node_.inputs.empty() && node_.inputs[0] != noValue && view_.graph.value(node_.inputs[0]).type().dims;
        return data.isTensor() ? data.tensor().rank()
               : isDeclared    ? std::ssize(*view_.graph.value(node_.inputs[0]).type().dims)
                               : 0;
    }

    void setList(const std::string& key, const Integers& values) {
        if (!values.empty()) {
            settings_[key] = describe(AttributeValue(values));
        }
    }

    void setAxes(const std::string& key, Integers axes) {
        const std::int64_t count = rank();
        if (count > 0 && !axes.empty()) {
            std::ranges::for_each(axes, [&](std::int64_t& axis) { axis = normalizeAxis(axis, count); });
            std::ranges::sort(axes);
            settings_[key] = key == "axis" ? std::to_string(axes[0]) : describe(AttributeValue(axes));
        }
    }

    void readWindow(const std::string& family) {
        const std::size_t spatial = std::max<std::int64_t>(rank() - 2, 0);
        const auto orAll = [&](const Integers& given, std::size_t count, std::int64_t fill) {
            return given.empty() ? Integers(count, fill) : given;
        };
        setList("strides", orAll(list("strides"), spatial, 1));
        setList("dilations", orAll(list("dilations"), spatial, 1));
        if (const std::string mode = word("auto_pad", "notset"); mode.starts_with("same")) {
            settings_["auto_pad"] = mode;
        } else {
            Integers pads = list(isOnnx_ ? "pads" : "pads_begin");
            std::ranges::copy(list("pads_end"), std::back_inserter(pads));
            setList("pads", orAll(mode == "valid" ? Integers() : pads, 2 * spatial, 0));
        }
        if (family.ends_with("pool")) {
            setList("kernel_shape", list(isOnnx_ ? "kernel_shape" : "kernel"));
            settings_["ceil_mode"] =
                integer("ceil_mode", 0) != 0 || word("rounding_type", "floor") != "floor" ? "1" : "0";
        }
        if (family == "averagepool") {
            settings_["count_include_pad"] =
                std::to_string(isOnnx_ ? integer("count_include_pad", 0) : 1 - integer("exclude-pad", 0));
        }
    }

    void readResize() {
        const std::string mode = word("mode", "nearest");
        settings_["mode"] = mode.find("linear") != std::string::npos  ? "linear"
                            : mode.find("cubic") != std::string::npos ? "cubic"
                                                                      : mode;
        if (node_.version >= (isOnnx_ ? 11 : 4)) {
            settings_["coordinate_transformation_mode"] = word("coordinate_transformation_mode", "half_pixel");
            if (mode == "nearest") {
                settings_["nearest_mode"] = word("nearest_mode", "round_prefer_floor");
            }
        }
    }

    const NodeView& view_;
    const Node& node_;
    bool isOnnx_;
    Settings settings_;
};

Settings commonSettings(const NodeView& view) {
    try {
        const bool isKnown = view.node.dialect == Dialect::Onnx || view.node.dialect == Dialect::OpenVino;
        return isKnown ? SettingsReader(view).read() : Settings();
    } catch (const Error&) {
        return {};  // An invalid setting is the run's to report.
    }
}

Settings attributesOf(const Node& node) {
    Settings settings;
    for (const Attribute& attribute : node.attributes) {
        // Where a constant lies in its file says nothing about it.
        if (!node.isConstant || (attribute.name != "offset" && attribute.name != "size")) {
            settings[attribute.name] = describe(attribute.value, 16);
        }
    }
    return settings;
}

}  // namespace

std::string familyOf(const Node& node) {
    std::string op = toLower(node.op);
    std::erase(op, '_');
    const std::string word = " " + op + " ";
    for (const auto& [family, others] : aliases) {
        if (others.find(word) != std::string_view::npos) {
            return std::string(family);
        }
    }
    return op;
}

bool isPlumbing(const Node& node) {
    return isAmong(familyOf(node), " reshape transpose expand cast identity dropout shape constant dequantizelinear ");
}

bool isRandom(const Node& node) {
    return node.op.starts_with("Random") || node.op == "Bernoulli" || node.op == "Multinomial";
}

bool isQuantizing(const Node& node) {
    return node.op.starts_with("QLinear") || node.op.starts_with("DynamicQuantize") ||
           isAmong(node.op, " QuantizeLinear FakeQuantize FakeConvert QGemm QAttention RESCALE ");
}

bool isAboutToBeClipped(const Graph& graph, ValueId value) {
    const std::vector<NodeId>& consumers = graph.value(value).consumers;
    return consumers.size() == 1 && isAmong(familyOf(graph.nodes[consumers[0]]), " relu clip ");
}

std::vector<std::string> differingSettings(const NodeView& a, const NodeView& b) {
    Settings first = commonSettings(a);
    Settings second = commonSettings(b);
    if (a.node.dialect == b.node.dialect && a.node.op == b.node.op) {
        // The common form of a setting wins, since it knows the defaults and that -1 is the last axis.
        Settings rawA = attributesOf(a.node);
        Settings rawB = attributesOf(b.node);
        if (rawA == rawB) {
            rawA.clear();
            rawB.clear();
        }
        for (const Settings& raw : {rawA, rawB}) {
            for (const auto& [key, value] : raw) {
                const bool isCovered = a.node.dialect == Dialect::OpenVino &&
                                       isAmong(key, " pads_begin pads_end exclude-pad kernel rounding_type eps ");
                if (!isCovered && (!first.contains(key) || !second.contains(key))) {
                    first[key] = rawA.contains(key) ? rawA[key] : "not set";
                    second[key] = rawB.contains(key) ? rawB[key] : "not set";
                }
            }
        }
    }
    std::vector<std::string> differences;
    for (const auto& [key, value] : first) {
        if (const auto other = second.find(key); other != second.end() && other->second != value) {
            differences.push_back(text("{}: {} against {}", key, value, other->second));
        }
    }
    return differences;
}

}  // namespace graphstep::compare

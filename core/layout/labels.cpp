#include "core/layout/labels.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/dialect.h"
#include "core/graph/node_notes.h"
#include "core/graph/value_meaning.h"
#include "core/tensor/convert.h"

namespace graphstep::layout {
namespace {

constexpr std::size_t mostRowsOfAKind = 8;
constexpr std::size_t longestRow = 30;
constexpr std::int64_t mostElementsShown = 8;

std::string dimensionLabel(const Dimension& dimension) {
    // Shape inference numbers the dimensions that it cannot name, which tells a reader nothing.
    if (dimension.symbol.starts_with("unk__") && !dimension.isFixed()) {
        return "?";
    }
    std::string label = describe(dimension);
    std::erase(label, ' ');
    const bool isSum = label.find_first_of("+-") != std::string::npos;
    return isSum ? "(" + shortened(label, 16) + ")" : shortened(label, 16);
}

/// "= 0.5", "= [0, -1]" or "1×1 = 2"; empty if the elements are many or cannot be read.
std::string elementsLabel(const Weight& weight) {
    if (weight.size() > mostElementsShown || (weight.shape().size() > 1 && weight.size() != 1) ||
        weight.availability() != Weight::Availability::Stored) {
        return {};
    }
    try {
        const Tensor tensor = weight.load();
        std::vector<std::string> items;
        for (std::int64_t i = 0; i < tensor.size(); ++i) {
            std::string item = elementText(tensor, i);
            if (isFloat(tensor.dtype())) {
                item = text("{:.5g}", elementAs<double>(tensor, i));
            } else if (item.ends_with("9223372036854775807") || item == "-9223372036854775808") {
                item = item[0] == '-' ? "min" : "max";  // How exporters write "to the end".
            }
            items.push_back(shortened(item, longestRow));
        }
        const std::string list = join(items, ", ");
        if (tensor.rank() == 0) {
            return "= " + list;
        }
        if (tensor.rank() > 1) {
            return shapeLabel(TypeInfo::of(DType::Unknown, tensor.shape())) + " = " + list;
        }
        return list.size() <= longestRow - 4 ? "= [" + list + "]" : "";
    } catch (const Error&) {
        return {};
    }
}

/// For an operator whose dialect names none.
std::vector<std::string> conventionalInputNames(const Node& node) {
    const OperatorTraits traits = traitsOf(node);
    if (traits.category == OpCategory::Math || traits.family == Family::MatMul) {
        return {"A", "B"};
    }
    if ((traits.family == Family::Conv || traits.family == Family::ConvTranspose) && traits.weightInput == 1) {
        return {"X", "W", "B"};
    }
    return {};
}

void appendCapped(std::vector<Row>& rows, std::vector<Row> more) {
    if (more.size() > mostRowsOfAKind) {
        const std::size_t hidden = more.size() - (mostRowsOfAKind - 1);
        more.resize(mostRowsOfAKind - 1);
        more.push_back({.text = text("and {} more", hidden)});
    }
    std::ranges::move(more, std::back_inserter(rows));
}

}  // namespace

std::string shortened(std::string_view text, std::size_t most) {
    std::string whole = printable(text);
    if (whole.size() <= most) {
        return whole;
    }
    std::vector<std::size_t> starts;
    for (std::size_t i = 0; i < whole.size(); ++i) {
        if ((whole[i] & 0xC0) != 0x80 || starts.empty() || i - starts.back() == 4) {
            starts.push_back(i);
        }
    }
    if (starts.size() <= most) {
        return whole;
    }
    return whole.substr(0, starts[(most - 1) / 2]) + "…" + whole.substr(starts[starts.size() - most / 2]);
}

std::string dotText(std::string_view raw) {
    std::string escaped;
    for (const char c : printable(raw)) {
        escaped += c == '"' ? "\\\"" : c == '\\' ? "\\\\" : c == '&' ? "&amp;" : std::string(1, c);
    }
    return escaped;
}

std::string shapeLabel(const TypeInfo& type) {
    std::vector<std::string> words;
    if (!type.containers.empty()) {
        words.emplace_back(name(type.containers.front()));
    }
    if (type.dtype != DType::Unknown && type.dtype != DType::F32) {
        words.emplace_back(name(type.dtype));
    }
    if (type.dims) {
        std::vector<std::string> extents;
        std::ranges::transform(*type.dims, std::back_inserter(extents), dimensionLabel);
        const std::string product = shortened(join(extents, "×"), 40);
        // A bare number would read as a value.
        words.push_back(extents.empty() ? "scalar" : extents.size() == 1 ? "⟨" + product + "⟩" : product);
    }
    return join(words, " ");
}

const std::vector<std::string>& RowWriter::inputNames(const Node& node) {
    const auto [entry, isNew] =
        inputNames_.try_emplace(text("{} {} {} {}", node.domain, node.op, node.version, node.inputs.size()));
    std::vector<std::string>& names = entry->second;
    if (isNew) {
        names = schemaOf(graph_, node).inputNames;
        if (names.empty()) {
            names = conventionalInputNames(node);
        }
        names.resize(node.inputs.size());
        for (std::size_t i = 0; i < names.size(); ++i) {
            names[i] = names[i].empty() ? text("in{}", i) : shortened(names[i], 16);
        }
    }
    return names;
}

std::string RowWriter::foldedText(const ValueInfo& value) const {
    if (value.weight && value.weight->dtype() == DType::Unknown && value.weight->shape().empty()) {
        return "?";
    }
    if (value.weight) {
        const std::string elements = elementsLabel(*value.weight);
        return elements.empty() ? shapeLabel(TypeInfo::of(value.weight->dtype(), value.weight->shape())) : elements;
    }
    if (const Node& producer = graph_.nodes[value.producer]; producer.isConstant) {
        if (familyOf(producer) == Family::Cast && producer.inputs.size() == 1 &&
            graph_.value(producer.inputs[0]).weight) {
            if (std::string elements = elementsLabel(*graph_.value(producer.inputs[0]).weight); !elements.empty()) {
                return elements;
            }
        }
        const std::string shape = shapeLabel(value.type());
        return shape.empty() ? "constant" : shape;
    }
    return "computed";
}

std::vector<Row> RowWriter::rows(const Node& node, const std::vector<bool>& isFolded) {
    std::vector<Row> rows;
    if (options_.showNames) {
        rows.push_back({.text = shortened(node.name, longestRow + 6)});
    }
    std::vector<Row> inputs;
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        if (const ValueId input = node.inputs[i]; input != noValue && isFolded[input]) {
            inputs.push_back({.label = inputNames(node)[i], .text = foldedText(graph_.value(input)), .value = input});
        }
    }
    appendCapped(rows, std::move(inputs));
    if (node.isConstant && node.inputs.empty() && !node.outputs.empty() && node.outputs[0] != noValue) {
        rows.push_back({.label = "value", .text = foldedText(graph_.value(node.outputs[0])), .value = node.outputs[0]});
    }
    if (options_.showAttributes && !node.isConstant) {
        std::vector<Row> attributes;
        for (const Attribute& attribute : node.attributes) {
            attributes.push_back({.text = shortened(attribute.name, 20) + " = " +
                                          shortened(attributeText(node, attribute, 8), longestRow)});
        }
        appendCapped(rows, std::move(attributes));
    }
    if (const std::string_view callee = notes::find(node.metadata, notes::callee); !callee.empty()) {
        rows.push_back({.text = shortened(callee, longestRow + 6)});
    }
    if (const std::string_view fused = notes::find(node.metadata, notes::fusedActivation); !fused.empty()) {
        rows.push_back({.label = shortened(fused, longestRow), .isActivation = true});
    }
    if (node.output(0) != noValue && traitsOf(node).rounds == Rounding::Result) {
        if (std::string meaning = describeStoredQuantization(graph_.value(node.output(0))); !meaning.empty()) {
            rows.push_back({.text = std::move(meaning)});
        }
    }
    std::vector<Row> bodies;
    for (int i = 0; i < std::ssize(node.bodies); ++i) {
        const Body& body = node.bodies[i];
        bodies.push_back({.label = node.callsFunction ? "function" : shortened(body.role, 20),
                          .text = counted(std::ssize(body.graph->nodes), "node"),
                          .body = i});
    }
    appendCapped(rows, std::move(bodies));
    return rows;
}

std::vector<Row> RowWriter::rows(const Scope& scope) {
    std::vector<Row> rows;
    if (!scope.moduleClass.empty()) {
        rows.push_back({.label = shortened(scope.moduleClass, longestRow)});
    }
    rows.push_back({.text = counted(scope.nodeCount, "node")});
    if (scope.repeatCount > 1) {
        rows.back().text += text(" · {} of {} alike", scope.repeatIndex + 1, scope.repeatCount);
    }
    return rows;
}

}  // namespace graphstep::layout

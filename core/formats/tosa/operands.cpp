#include "core/formats/tosa/operands.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/tosa/signatures.h"
#include "core/graph/value_type.h"
#include "core/tensor/convert.h"

namespace graphstep::tosaformat {

DType typeNamed(std::string_view name) {
    using enum DType;
    constexpr std::pair<std::string_view, DType> types[] = {
        {"BOOL", Bool}, {"INT4", I4},   {"INT8", I8},   {"INT16", I16},        {"INT32", I32},
        {"INT48", I48}, {"INT64", I64}, {"UINT8", U8},  {"UINT16", U16},       {"SHAPE", I64},
        {"FP32", F32},  {"FP16", F16},  {"BF16", BF16}, {"FP8E4M3", F8E4M3FN}, {"FP8E5M2", F8E5M2},
    };
    const auto* found = std::ranges::find(types, name, [](const auto& entry) { return entry.first; });
    return found != std::end(types) ? found->second : Unknown;
}

Operands::Operands(const Signature& signature, const Graph& graph, const Node& node, std::span<const Value> values)
    : signature_(signature), graph_(graph), node_(node), values_(values) {
    const std::size_t given = node.inputs.size();
    for (std::size_t i = 0; i < given; ++i) {
        types_.push_back(i < values.size() && values[i].isTensor() ? typeOf(values[i])
                         : node.inputs[i] != noValue               ? graph.value(node.inputs[i]).declared
                                                                   : TypeInfo());
    }
    std::vector<std::string> names;
    for (std::size_t i = 0; i < signature.parameters.size(); ++i) {
        const Parameter& parameter = signature.parameters[i];
        const Attribute* attribute = parameter.isArgument ? attributeFor(parameter.name) : nullptr;
        // Versions in between kept the attribute, empty, when its argument became an input.
        const auto* list = attribute != nullptr ? std::get_if<Shape>(&attribute->value) : nullptr;
        if (attribute == nullptr || (list != nullptr && list->empty() && parameters_.size() < given)) {
            parameters_.push_back(i);
            names.emplace_back(parameter.name);
        }
    }
    if (signature.isVariadic ? given < names.size() : given != names.size()) {
        fail(ErrorKind::InvalidValue, "{} takes {}{}{}, but has {}", node.op, signature.isVariadic ? "at least " : "",
             counted(std::ssize(names), "input"), names.empty() ? "" : " (" + join(names, ", ") + ")", given);
    }
    parameters_.resize(given, parameters_.empty() ? 0 : parameters_.back());
    if (signature.results && node.outputs.size() != *signature.results) {
        fail(ErrorKind::InvalidValue, "{} gives {}, but has {}", node.op,
             counted(std::int64_t(*signature.results), "output"), node.outputs.size());
    }
}

const TypeInfo& Operands::result(std::size_t output) const {
    return graph_.value(node_.outputs[output]).declared;
}

std::string_view Operands::nameOf(std::size_t input) const {
    return signature_.parameters[parameters_[input]].name;
}

std::optional<std::size_t> Operands::inputFor(std::string_view name) const {
    for (std::size_t input = 0; input < inputCount() && !signature_.isVariadic; ++input) {
        if (nameOf(input) == name) {
            return input;
        }
    }
    return std::nullopt;
}

const Attribute* Operands::attributeFor(std::string_view name) const {
    if (const Attribute* attribute = node_.findAttribute(name)) {
        return attribute;
    }
    // Early versions have one attribute for integer data and another for floats.
    const std::string_view stem = name.substr(0, name.rfind("_val"));
    return node_.findAttribute(std::string(stem) + (!types_.empty() && isFloat(dtype()) ? "_fp" : "_int"));
}

std::optional<Tensor> Operands::value(std::size_t input) const {
    if (input < values_.size() && values_[input].isTensor()) {
        return values_[input].tensor();
    }
    const Weight* weight = node_.inputs[input] != noValue ? graph_.value(node_.inputs[input]).weight.get() : nullptr;
    return weight != nullptr ? std::optional(weight->load()) : std::nullopt;
}

std::optional<Tensor> Operands::findArgument(std::string_view name) const {
    if (const std::optional<std::size_t> input = inputFor(name)) {
        return value(*input);
    }
    const Attribute* attribute = attributeFor(name);
    if (attribute == nullptr) {
        return std::nullopt;
    }
    if (const auto* real = std::get_if<double>(&attribute->value)) {
        return Tensor::vector<double>({*real});
    }
    if (const auto* integer = std::get_if<std::int64_t>(&attribute->value)) {
        return Tensor::vector<std::int64_t>({*integer});
    }
    return Tensor::vector(attributeAs<Shape>(*attribute));
}

Tensor Operands::argument(std::string_view name) const {
    std::optional<Tensor> found = findArgument(name);
    if (!found) {
        fail(ErrorKind::InvalidValue, "{} needs {}, but it is not set", node_.op, name);
    }
    return *std::move(found);
}

Shape Operands::list(std::string_view name) const {
    return toVector<std::int64_t>(argument(name));
}

std::int64_t Operands::integer(std::string_view name) const {
    return toScalar<std::int64_t>(argument(name));
}

bool Operands::flag(std::string_view name) const {
    const Attribute* attribute = node_.findAttribute(name);
    return attribute != nullptr && attributeAs<bool>(*attribute);
}

std::string Operands::word(std::string_view name) const {
    const Attribute* attribute = node_.findAttribute(name);
    return attribute != nullptr ? attributeAs<std::string>(*attribute) : std::string();
}

}  // namespace graphstep::tosaformat

#include "executors/ops/pytorch/call.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::pytorchops {
namespace {

Tensor numberWritten(const Attribute& attribute) {
    const auto* word = std::get_if<std::string>(&attribute.value);
    if (word != nullptr && (*word == "True" || *word == "False")) {
        return Tensor::scalar(*word == "True");
    }
    if (word != nullptr ? parseInteger(*word).has_value() : std::holds_alternative<std::int64_t>(attribute.value)) {
        return Tensor::scalar(attributeAs<std::int64_t>(attribute));
    }
    return Tensor::scalar(attributeAs<double>(attribute));
}

std::int64_t wholeNumber(const Tensor& number, std::string_view name) {
    if (isFloat(number.dtype())) {
        fail(ErrorKind::InvalidValue, "{} is {}, and an integer is needed", name, toText(number, 4));
    }
    return toScalar<std::int64_t>(number);
}

}  // namespace

Call::Call(const OpCall& op) : op_(op) {
    const DType autocast = dtype("autocast", DType::Unknown);
    for (pytorchformat::OperandName& name : pytorchformat::operandNames(op.node())) {
        const Tensor* given = op.optionalInput(inputs_.size());
        Input& input = inputs_.emplace_back(Input{std::move(name)});
        if (given != nullptr) {
            const bool isCast = autocast != DType::Unknown && isFloat(given->dtype()) && given->dtype() != DType::F64;
            input.tensor = isCast ? convert(*given, autocast) : *given;
        }
    }
}

const Call::Input* Call::find(std::string_view name) const {
    const auto found =
        std::ranges::find_if(inputs_, [&](const Input& input) { return input.name.argument == name && input.tensor; });
    return found != inputs_.end() ? &*found : nullptr;
}

bool Call::has(std::string_view name) const {
    return find(name) != nullptr || op_.hasAttribute(name);
}

Tensor Call::self() const {
    return tensor(has("input") ? "input" : "self");
}

Tensor Call::tensorAt(std::size_t position) const {
    const Tensor& given = op_.input(position);
    return position < inputs_.size() ? inputs_[position].tensor.value_or(given) : given;
}

Operand Call::operand(std::string_view name) const {
    if (const Input* input = find(name); input != nullptr && input->tensor) {
        return {*input->tensor, input->name.isNumber};
    }
    const Attribute* attribute = op_.node().findAttribute(name);
    if (attribute == nullptr) {
        fail(ErrorKind::InvalidValue, "the argument {} is needed, but it is not given", name);
    }
    return {numberWritten(*attribute), true};
}

std::optional<Tensor> Call::optionalTensor(std::string_view name) const {
    return has(name) ? std::optional(tensor(name)) : std::nullopt;
}

std::vector<std::optional<Tensor>> Call::optionalTensors(std::string_view name) const {
    std::vector<std::optional<Tensor>> list;
    for (const Input& input : inputs_) {
        if (input.name.argument == name) {
            list.push_back(input.tensor);
        }
    }
    return list;
}

std::vector<Tensor> Call::tensors(std::string_view name) const {
    std::vector<Tensor> list;
    for (const std::optional<Tensor>& item : optionalTensors(name)) {
        if (!item) {
            fail(ErrorKind::InvalidValue, "{}[{}] is None, and a tensor is needed", name, list.size());
        }
        list.push_back(*item);
    }
    return list;
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) const {
    return fallback && !has(name) ? *fallback : wholeNumber(tensor(name), name);
}

double Call::real(std::string_view name, std::optional<double> fallback) const {
    return fallback && !has(name) ? *fallback : toScalar<double>(tensor(name));
}

bool Call::flag(std::string_view name, bool fallback) const {
    return has(name) ? toScalar<bool>(tensor(name)) : fallback;
}

std::vector<Tensor> Call::numbers(std::string_view name) const {
    const Attribute* attribute = op_.node().findAttribute(name);
    const AttributeValue* written = attribute != nullptr ? &attribute->value : nullptr;
    std::vector<Tensor> list;
    if (const auto* whole = std::get_if<Shape>(written)) {
        std::ranges::transform(*whole, std::back_inserter(list), Tensor::scalar<std::int64_t>);
    } else if (const auto* real = std::get_if<std::vector<double>>(written)) {
        std::ranges::transform(*real, std::back_inserter(list), Tensor::scalar<double>);
    } else if (const auto* words = std::get_if<std::vector<std::string>>(written)) {
        for (const std::string& word : *words) {
            const auto computed = std::ranges::find_if(inputs_, [&](const Input& input) {
                return input.name.argument == name && input.name.item == std::ssize(list);
            });
            list.push_back(computed != inputs_.end() ? computed->tensor.value_or(Tensor())
                                                     : numberWritten({std::string(name), word}));
        }
    } else if (has(name)) {
        list.push_back(tensor(name));
    }
    return list;
}

Shape Call::integers(std::string_view name) const {
    Shape list;
    for (const Tensor& number : numbers(name)) {
        list.push_back(wholeNumber(number, name));
    }
    return list;
}

std::vector<double> Call::reals(std::string_view name) const {
    std::vector<double> list;
    std::ranges::transform(numbers(name), std::back_inserter(list), toScalar<double>);
    return list;
}

DType Call::dtype(std::string_view name, DType fallback) const {
    if (!op_.hasAttribute(name)) {
        return fallback;
    }
    const DType type = dtypeNamed(op_.attribute<std::string>(name)).value_or(DType::Unknown);
    if (type == DType::Unknown || type == DType::String) {
        fail(ErrorKind::Unsupported, "{} is not an element type that graphstep has", name);
    }
    return type;
}

std::int64_t Call::axis(std::string_view name, std::optional<std::int64_t> fallback) const {
    return normalizeAxis(integer(name, fallback), std::max<std::int64_t>(self().rank(), 1));
}

DType Call::defaultFloat() const {
    const DType declared = op_.wantsOutput(0) ? op_.declaredOutput(0).dtype : DType::Unknown;
    return isFloat(declared) ? declared : DType::F32;
}

DType Call::commonType(std::initializer_list<std::string_view> names) const {
    std::vector<Operand> operands;
    for (const std::string_view name : names) {
        if (has(name)) {
            operands.push_back(operand(name));
        }
    }
    return resultType(operands, defaultFloat());
}

Call Call::on(Tensor self) const {
    Call other = *this;
    if (other.inputs_.empty()) {
        fail(ErrorKind::InvalidValue, "the argument self is needed, but it is not given");
    }
    other.inputs_.front() = {{.argument = "self"}, std::move(self)};
    return other;
}

}  // namespace graphstep::pytorchops

#include "executors/ops/op_call.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

const Value& OpCall::value(std::size_t index) const {
    if (!hasInput(index)) {
        fail(ErrorKind::InvalidValue, "input {} is needed, but it is not connected", index);
    }
    return inputs_[index];
}

const Tensor& OpCall::input(std::size_t index) const {
    const Value& given = value(index);
    if (!given.isTensor()) {
        fail(ErrorKind::InvalidValue, "input {} is {}, and a tensor is needed", index, describe(given));
    }
    return given.tensor();
}

const Tensor* OpCall::optionalInput(std::size_t index) const {
    return hasInput(index) ? &input(index) : nullptr;
}

std::vector<Tensor> OpCall::inputs(std::size_t first) const {
    std::vector<Tensor> tensors;
    for (std::size_t index = first; index < inputCount(); ++index) {
        tensors.push_back(input(index));
    }
    return tensors;
}

std::vector<std::int64_t> OpCall::integers(std::size_t index) const {
    const Tensor& tensor = input(index);
    if (!isInteger(tensor.dtype()) && tensor.size() > 0) {
        fail(ErrorKind::InvalidValue, "input {} is {}, and integers are needed", index, describe(tensor));
    }
    return toVector<std::int64_t>(tensor);
}

const Tensor& OpCall::singleElementInput(std::size_t index) const {
    const Tensor& tensor = input(index);
    if (tensor.size() != 1) {
        fail(ErrorKind::InvalidValue, "input {} is {}, and a single value is needed", index, describe(tensor));
    }
    return tensor;
}

bool OpCall::wantsOutput(std::size_t index) const {
    return index < node_.outputs.size() && node_.outputs[index] != noValue;
}

const TypeInfo& OpCall::declaredOutput(std::size_t index) const {
    if (!wantsOutput(index)) {
        fail(ErrorKind::InvalidValue, "output {} is needed, but it is not declared", index);
    }
    return graph_.value(node_.outputs[index]).declared;
}

const Attribute& OpCall::requiredAttribute(std::string_view name) const {
    const Attribute* found = node_.findAttribute(name);
    if (found == nullptr) {
        fail(ErrorKind::InvalidValue, "the attribute {} is needed, but it is not set", name);
    }
    return *found;
}

std::size_t OpCall::choiceIndex(std::string_view name, std::span<const std::string_view> words) const {
    const auto given = attribute<std::string>(name, std::string(words.front()));
    const auto found = std::ranges::find(words, toLower(given), toLower);
    if (found == words.end()) {
        fail(ErrorKind::InvalidValue, "the attribute {} is '{}', and it must be one of: {}", name, given,
             join(std::vector<std::string>(words.begin(), words.end()), ", "));
    }
    return found - words.begin();
}

std::size_t OpCall::bodyIndex(std::string_view role) const {
    const auto found = std::ranges::find(node_.bodies, role, &Body::role);
    if (found == node_.bodies.end()) {
        fail(ErrorKind::InvalidValue, "the graph {} is needed, but the node has none", role);
    }
    return found - node_.bodies.begin();
}

Variables& OpCall::variables() const {
    if (variables_ == nullptr) {
        fail(ErrorKind::Unsupported, "this operator keeps state and cannot run on its own");
    }
    return *variables_;
}

}  // namespace graphstep

#include "core/tensor/value.h"

#include "core/base/error.h"

namespace graphstep {

Value::Value(ValueKind kind, std::vector<Value> items)
    : kind_(kind), items_(std::make_shared<const std::vector<Value>>(std::move(items))) {}

Value Value::sequence(std::vector<Value> items) {
    return {ValueKind::Sequence, std::move(items)};
}

Value Value::optional(Value item) {
    return {ValueKind::Optional, item.isAbsent() ? Values{} : Values{std::move(item)}};
}

Value Value::map(Tensor keys, Tensor values) {
    return {ValueKind::Map, Values{std::move(keys), std::move(values)}};
}

const Tensor& Value::tensor() const {
    if (!isTensor()) {
        fail(ErrorKind::InvalidValue, "a tensor is needed, but the value is {}", describe(*this));
    }
    return tensor_;
}

const std::vector<Value>& Value::items() const {
    if (!items_) {
        fail(ErrorKind::InvalidValue, "a sequence or optional is needed, but the value is {}", describe(*this));
    }
    return *items_;
}

std::int64_t Value::byteSize() const {
    std::int64_t bytes = tensor_.byteSize();
    if (items_) {
        for (const Value& item : *items_) {
            bytes += item.byteSize();
        }
    }
    return bytes;
}

std::string_view name(ValueKind kind) {
    switch (kind) {
        case ValueKind::Absent:
            return "absent";
        case ValueKind::Tensor:
            return "tensor";
        case ValueKind::Sequence:
            return "sequence";
        case ValueKind::Optional:
            return "optional";
        case ValueKind::Map:
            return "map";
    }
    return {};
}

std::string describe(const Value& value) {
    switch (value.kind()) {
        case ValueKind::Tensor:
            return describe(value.tensor());
        case ValueKind::Sequence:
            return text("sequence of {}", value.items().size());
        case ValueKind::Optional:
            return value.items().empty() ? "empty optional" : "optional " + describe(value.items()[0]);
        case ValueKind::Map:
            return text("map of {}", value.items()[0].tensor().size());
        default:
            return "absent";
    }
}

}  // namespace graphstep

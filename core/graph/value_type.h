#pragma once

#include "core/graph/type_info.h"

namespace graphstep {

/// The type that a value shows. Tensors inside a container may differ in shape, so theirs is left unknown.
[[nodiscard]] inline TypeInfo typeOf(const Value& value) {
    if (value.isTensor()) {
        return TypeInfo::of(value.tensor().dtype(), value.tensor().shape());
    }
    TypeInfo type;
    const Value* inner = &value;
    while (inner != nullptr && !inner->isTensor()) {
        type.containers.push_back(inner->kind());
        inner = inner->items().empty() ? nullptr : &inner->items().back();
    }
    type.dtype = inner != nullptr ? inner->tensor().dtype() : DType::Unknown;
    return type;
}

}  // namespace graphstep

#pragma once

#include <functional>

#include "core/formats/tflite/fields.h"
#include "core/graph/weight.h"

namespace graphstep::tfliteformat {

/// The dense weight that a sparse tensor stands for. `stored` gives a vector of that many elements from its buffer,
/// which can hold `capacity`. Fails on a description that does not fit the shape.
[[nodiscard]] Weight::Pointer densified(const Record& sparsity, std::string_view file, const Shape& shape,
                                        std::int64_t capacity,
                                        const std::function<Weight::Pointer(std::int64_t)>& stored);

}  // namespace graphstep::tfliteformat

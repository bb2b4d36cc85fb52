#pragma once

#include <cstdint>
#include <string_view>

#include "core/tensor/dtype.h"

// The three ways in which PyTorch's files spell an element type. Each gives Unknown for one that graphstep lacks.
namespace graphstep::pytorchformat {

/// As the JSON numbers them.
[[nodiscard]] DType typeWithCode(std::int64_t code);
/// "float32".
[[nodiscard]] DType typeNamed(std::string_view name);
/// "FloatStorage".
[[nodiscard]] DType typeOfStorage(std::string_view name);

}  // namespace graphstep::pytorchformat

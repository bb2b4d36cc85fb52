#pragma once

#include <string_view>

#include "core/tensor/tensor.h"

namespace graphstep {

/// A scalar from what a user has typed. Fails, giving the range, if the type cannot hold it.
[[nodiscard]] Tensor parseElement(DType type, std::string_view written);

}  // namespace graphstep

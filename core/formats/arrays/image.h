#pragma once

#include <string_view>

#include "core/tensor/tensor.h"

namespace graphstep::arrays {

[[nodiscard]] bool isImage(std::string_view bytes);
/// A PNG or JPEG as u8[height, width, 3] in RGB order. Transparency is dropped.
[[nodiscard]] Tensor decodeImage(std::string_view bytes);

}  // namespace graphstep::arrays

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/tensor/tensor.h"

namespace graphstep {

// Files hold elements little-endian at bitWidth() bits each, with no padding between rows. Narrow elements fill a
// byte from its low bits, except U1, which fills it from the high bit. Bool takes a byte.

[[nodiscard]] std::int64_t packedSize(DType type, const Shape& shape);
/// Fails unless `bytes` has exactly packedSize() bytes.
[[nodiscard]] Tensor unpack(DType type, Shape shape, std::string_view bytes);
[[nodiscard]] std::string pack(const Tensor& tensor);

}  // namespace graphstep

#pragma once

#include <string_view>

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

/// F32: the weights that a vector of U8 holds in blocks of a GGUF layout, such as "q4_0" or "q6_k". The last extent
/// of `shape` is a whole number of blocks. The layouts that need a large codebook are not supported.
[[nodiscard]] Tensor decodeWeightBlocks(const Tensor& bytes, std::string_view layout, const Shape& shape);

}  // namespace graphstep::kernels

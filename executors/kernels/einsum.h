#pragma once

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

/// NumPy's einsum: letters, at most one "..." to a term, and an optional "->". Operands contract from left to right.
[[nodiscard]] Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

}  // namespace graphstep::kernels

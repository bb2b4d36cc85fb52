#pragma once

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

/// Of each matrix in the last two axes. A singular one gives infinities or NaN.
[[nodiscard]] Tensor invertMatrices(const Tensor& matrices);

}  // namespace graphstep::kernels

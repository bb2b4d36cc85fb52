#pragma once

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

struct MatMulOptions {
    bool transposeA = false;  ///< Swaps the last two axes first. It has no effect on a vector.
    bool transposeB = false;
};

/// NumPy's matmul: leading axes broadcast, and a vector is a row on the left or a column on the right.
/// Integers are exact, wrapping to their type; convert 8-bit operands to I32 first for a 32-bit result.
[[nodiscard]] Tensor matMul(const Tensor& a, const Tensor& b, const MatMulOptions& options = {});

/// The float type, if any, that holds every sum of `depth` products of these integers exactly; otherwise Unknown.
[[nodiscard]] DType exactProductType(const Tensor& a, const Tensor& b, std::int64_t depth);

/// Of each matrix in the last two axes.
[[nodiscard]] Tensor determinant(const Tensor& matrices);

}  // namespace graphstep::kernels

#pragma once

#include "core/tensor/tensor.h"
#include "executors/kernels/products.h"

namespace graphstep::kernels {

struct MatMulOptions {
    bool transposeA = false;  ///< Swaps the last two axes first. It has no effect on a vector.
    bool transposeB = false;
};

/// NumPy's matmul: leading axes broadcast, and a vector is a row on the left or a column on the right.
/// Integers are exact, wrapping to their type.
[[nodiscard]] Tensor matMul(const Tensor& a, const Tensor& b, const MatMulOptions& options = {});

/// The result has the type of Factor::centred().
[[nodiscard]] Tensor matMul(const Factor& a, const Factor& b, const MatMulOptions& options = {});

/// A matrix of `depth` rows, each of whose columns is stored as blocks of narrow codes: (code - zero) * scale.
struct BlockMatrix {
    [[nodiscard]] static bool canHold(std::int64_t bits, std::int64_t blockSize);

    Tensor codes;  ///< U8, packed lowest first.
    std::int64_t depth;
    std::int64_t bits;
    std::int64_t blockSize;
    Tensor scales;                ///< F32 [columns, blocks], as are the zeros.
    std::optional<Tensor> zeros;  ///< By default the middle code.
};
/// In float32, with the same bits as a product with the unpacked matrix.
[[nodiscard]] Tensor matMul(const Tensor& a, const BlockMatrix& b);

/// Of each matrix in the last two axes.
[[nodiscard]] Tensor determinant(const Tensor& matrices);

}  // namespace graphstep::kernels

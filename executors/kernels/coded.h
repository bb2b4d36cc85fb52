#pragma once

#include <functional>
#include <limits>

#include "core/tensor/tensor.h"
#include "executors/kernels/hot/codes.h"

/// Quantised tensors as integer-only inference holds them. The kernels of coded_*.h never turn them into floats unless
/// they say so, and every result is defined to the bit.
namespace graphstep::kernels {

/// real = (code - zero) * scale.
struct Coding {
    DType type = DType::I8;  ///< An integer type of up to 32 bits.
    float scale = 1;
    std::int64_t zero = 0;
    /// The real bounds of a result, such as those of a fused Relu6.
    float floor = -std::numeric_limits<float>::infinity();
    float ceiling = std::numeric_limits<float>::infinity();

    /// The code nearest to a real number, with halves away from zero, within the type. NaN gives the zero point.
    [[nodiscard]] std::int64_t nearest(float real) const;
    /// For a type of one byte.
    [[nodiscard]] hot::CodeRange range() const;
};

struct Coded {
    Tensor codes;
    float scale = 1;
    std::int64_t zero = 0;

    /// The codes less the zero point.
    [[nodiscard]] Tensor centred(DType type = DType::I32) const;
};

/// Rounded with halves away from zero, and kept within 2^62. NaN gives 0.
[[nodiscard]] std::int64_t roundedAway(double x);

/// Adds the zero point to integers, and keeps them within the coding's type and bounds.
[[nodiscard]] Tensor encode(const Tensor& centred, const Coding& result);

/// `function` takes codes less their zero points, and gives one. Two operands broadcast.
[[nodiscard]] Tensor mapCodes(const Coded& x, const Coding& result,
                              const std::function<std::int64_t(std::int64_t)>& function);
[[nodiscard]] Tensor mapCodes(const Coded& a, const Coded& b, const Coding& result,
                              const std::function<std::int64_t(std::int64_t, std::int64_t)>& function);
/// `function` rewrites each run along the last axis in place.
[[nodiscard]] Tensor mapRows(const Coded& x, const Coding& result,
                             const std::function<void(std::span<std::int64_t>)>& function);

}  // namespace graphstep::kernels

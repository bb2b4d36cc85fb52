#pragma once

#include "core/tensor/tensor.h"

/// Integer arithmetic as accelerators do it. Every result is defined to the bit.
namespace graphstep::kernels {

/// The integers that a tensor's bits spell when read without a sign, as I64. For types of fewer than 64 bits.
[[nodiscard]] Tensor withoutSign(const Tensor& x);

struct RescaleOptions {
    /// One of each, or one for each position on the last axis. The scale is multiplier / 2^shift.
    Shape multipliers;
    Shape shifts;
    std::int64_t inputZero = 0;
    std::int64_t outputZero = 0;
    /// With a shift above 31, rounds as if the top half of the product were taken first.
    bool roundTwice = false;
    DType type = DType::I32;  ///< Of the result, which saturates.
};
/// (x - inputZero) * scale + outputZero, with halves rounded up.
[[nodiscard]] Tensor rescale(const Tensor& x, const RescaleOptions& options);

/// `sums / counts` by a 32-bit reciprocal, plus `zero`, saturated to `type`. `counts` repeats along `sums`.
[[nodiscard]] Tensor divideByReciprocal(const Tensor& sums, const Tensor& counts, std::int64_t zero, DType type);

/// An I8 picks one of 256 entries. An I16 interpolates between 513, and gives an I32 with 7 fraction bits.
[[nodiscard]] Tensor lookUp(const Tensor& x, const Tensor& table);

enum class Shift {
    Left,
    RightLogical,
    RightArithmetic,
    RightRounded,  ///< Arithmetic, plus the last bit shifted out.
};
/// Fails on a count that is negative or not below the width of the type.
[[nodiscard]] Tensor shiftBits(Shift shift, const Tensor& x, const Tensor& counts);

[[nodiscard]] Tensor countLeadingZeros(const Tensor& x);

/// Floats rounded half to even and saturated to an integer type of up to 32 bits. NaN gives 0.
[[nodiscard]] Tensor roundToIntegers(const Tensor& x, DType type);

/// Output i of an axis lies at input position (i * down + offset) / up.
struct RationalAxis {
    std::int64_t extent;  ///< Of the output.
    std::int64_t up;
    std::int64_t down;
    std::int64_t offset;
};
enum class RationalSampling { Nearest, Bilinear };

/// Resizes [N, H, W, C] to a result of `type`. Bilinear integers are not divided by the two `up` factors.
[[nodiscard]] Tensor resizeRational(const Tensor& data, const RationalAxis& rows, const RationalAxis& columns,
                                    RationalSampling sampling, DType type);

}  // namespace graphstep::kernels

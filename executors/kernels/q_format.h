#pragma once

#include <algorithm>
#include <cstdint>

/// Scalars as integer-only inference computes them, to the bit. A number "with n integer bits" of a width w stands for
/// raw / 2^(w - 1 - n). Raw values travel as 64-bit integers, and widths are 16 or 32.
namespace graphstep::kernels::qformat {

using Raw = std::int64_t;

[[nodiscard]] constexpr Raw saturated(Raw x, int width) {
    return std::clamp(x, -(Raw{1} << (width - 1)), (Raw{1} << (width - 1)) - 1);
}

/// x / 2^count, with halves away from zero.
[[nodiscard]] constexpr Raw shiftedRight(Raw x, int count) {
    if (count <= 0 || count > 62) {
        return count <= 0 ? x : 0;
    }
    return (x + (Raw{1} << (count - 1)) - (x < 0 ? 1 : 0)) >> count;
}

/// a * b / 2^(width - 1), with halves up. The integer bits of the operands add up.
[[nodiscard]] constexpr Raw product(Raw a, Raw b, int width = 32) {
    return saturated((a * b + (Raw{1} << (width - 2))) >> (width - 1), width);
}

/// A real factor as significand * 2^(exponent - 31).
struct Multiplier {
    Raw significand = 0;
    int exponent = 0;

    /// Fails if the factor is not finite, or is 2^31 or more.
    [[nodiscard]] static Multiplier of(double factor);

    /// Of a 32-bit integer. It rounds twice: the product, and then the shift.
    [[nodiscard]] constexpr Raw operator()(Raw x) const {
        const auto widened = std::int32_t(std::uint64_t(x) << std::clamp(exponent, 0, 32));
        return shiftedRight(product(widened, significand), -exponent);
    }
    /// Of an integer of up to 48 bits. It keeps 16 bits of the significand, and rounds once.
    [[nodiscard]] Raw ofWide(Raw x) const;
    /// The significand's upper 16 bits, rounded.
    [[nodiscard]] constexpr Raw narrowed() const { return std::min<Raw>((significand + 0x8000) >> 16, 0x7fff); }
};

/// exp(x) for x <= 0. This and the next two give no integer bits.
[[nodiscard]] Raw exponential(Raw x, int integerBits, int width);
[[nodiscard]] Raw logistic(Raw x, int integerBits, int width);
[[nodiscard]] Raw hyperbolicTangent(Raw x, int integerBits, int width);

/// 1 / x for a positive 32-bit x with that many integer bits.
[[nodiscard]] Multiplier reciprocal(Raw x, int integerBits);
/// 1 / sqrt(x) for a 32-bit whole number. Those below 2 count as 1.
[[nodiscard]] Multiplier inverseRoot(Raw x);

}  // namespace graphstep::kernels::qformat

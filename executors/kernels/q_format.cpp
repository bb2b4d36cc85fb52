#include "executors/kernels/q_format.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/base/error.h"

namespace graphstep::kernels::qformat {
namespace {

constexpr Raw largest(int width) {
    return (Raw{1} << (width - 1)) - 1;
}

/// Constants are rounded to 32 bits first, whatever the width.
Raw constant(double value, int integerBits, int width) {
    return shiftedRight(std::llround(std::ldexp(value, 31 - integerBits)), 32 - width);
}

Raw shiftedLeft(Raw x, int count, int width) {
    return saturated(x * (Raw{1} << count), width);
}

/// For x in [-1/4, 0): a Taylor series of the fourth degree around -1/8.
Raw exponentialNearZero(Raw x, int width) {
    const auto times = [width](Raw a, Raw b) { return product(a, b, width); };
    const Raw offset = x + (Raw{1} << (width - 4));
    const Raw square = times(offset, offset);
    const Raw higher = shiftedRight(times(square, square), 2) + times(square, offset);
    const Raw tail = shiftedRight(times(higher, constant(1.0 / 3, 0, width)) + square, 1);
    static const double centre = std::exp(-0.125);
    const Raw atCentre = constant(centre, 0, width);
    return saturated(atCentre + times(atCentre, offset + tail), width);
}

/// 2 / (1 + x) for x in [0, 1], with 2 integer bits: three steps of Newton's method.
Raw twoOverOnePlus(Raw x, int width) {
    const Raw half = (x + largest(width) + 1) / 2;
    const Raw one = Raw{1} << (width - 3);
    Raw estimate = constant(48.0 / 17, 2, width) + product(half, constant(-32.0 / 17, 2, width), width);
    for (int step = 0; step < 3; ++step) {
        estimate += shiftedLeft(product(estimate, one - product(half, estimate, width), width), 2, width);
    }
    return estimate;
}

}  // namespace

Multiplier Multiplier::of(double factor) {
    if (!(std::abs(factor) < 0x1p31)) {
        fail(ErrorKind::InvalidValue, "the scales ask for a factor of {:g}, and integer arithmetic ends at 2^31",
             factor);
    }
    Multiplier multiplier;
    multiplier.significand = std::llround(std::ldexp(std::frexp(factor, &multiplier.exponent), 31));
    if (multiplier.significand == Raw{1} << 31) {
        multiplier = {Raw{1} << 30, multiplier.exponent + 1};
    }
    return multiplier.exponent < -31 ? Multiplier() : multiplier;
}

Raw Multiplier::ofWide(Raw x) const {
    const int count = std::clamp(15 - exponent, 0, 62);
    const Raw scaled = saturated(x, 48) * narrowed();
    return exponent > 15 ? shiftedLeft(saturated(scaled, 32), std::min(exponent - 15, 30), 32)
                         : (scaled + (Raw{1} << count >> 1)) >> count;
}

Raw exponential(Raw x, int integerBits, int width) {
    constexpr int finestPower = -2;
    static const std::array<double, 7> factors = [] {
        std::array<double, 7> all{};
        for (int i = 0; i < std::ssize(all); ++i) {
            all[i] = std::exp(-std::ldexp(1.0, finestPower + i));
        }
        return all;
    }();
    const int fractionBits = width - 1 - integerBits;
    if (x == 0 || (integerBits > 5 && x < -(Raw{32} << fractionBits))) {
        return x == 0 ? largest(width) : 0;
    }
    // x is a part in [-1/4, 0) less some quarters, each bit of which has a factor.
    const Raw quarter = Raw{1} << (fractionBits + finestPower);
    const Raw part = (x & (quarter - 1)) - quarter;
    const Raw quarters = (part - x) / quarter;
    Raw result = exponentialNearZero(shiftedLeft(part, integerBits, width), width);
    for (int i = 0; i < std::ssize(factors) && finestPower + i < integerBits; ++i) {
        if ((quarters >> i & 1) != 0) {
            result = product(result, constant(factors[i], 0, width), width);
        }
    }
    return result;
}

Raw logistic(Raw x, int integerBits, int width) {
    const Raw upper = shiftedLeft(twoOverOnePlus(exponential(-std::abs(x), integerBits, width), width), 1, width);
    return x > 0 ? upper : x < 0 ? largest(width) - upper : Raw{1} << (width - 2);
}

Raw hyperbolicTangent(Raw x, int integerBits, int width) {
    // One more integer bit doubles the argument.
    const Raw twice = twoOverOnePlus(exponential(-std::abs(x), integerBits + 1, width), width);
    const Raw size = shiftedLeft(twice - (Raw{1} << (width - 3)), 2, width);
    return x > 0 ? size : x < 0 ? -size : 0;
}

Multiplier reciprocal(Raw x, int integerBits) {
    const int zeros = std::countl_zero(std::uint32_t(x));
    const Raw fraction = (x << zeros) - (Raw{1} << 31);
    return {shiftedLeft(twoOverOnePlus(fraction, 32), 1, 32), zeros - integerBits};
}

Multiplier inverseRoot(Raw x) {
    if (x <= 1) {
        return {largest(32), 0};
    }
    // Powers of 4 bring x into [2^27, 2^29).
    int exponent = -11;
    for (; x >= Raw{1} << 29; x /= 4) {
        --exponent;
    }
    for (; x < Raw{1} << 27; x *= 4) {
        ++exponent;
    }
    const Raw half = shiftedRight(x >> 1, 1);
    Raw estimate = Raw{1} << 28;  // One, with 3 integer bits.
    for (int step = 0; step < 5; ++step) {
        const Raw cube = shiftedLeft(product(product(estimate, estimate), estimate), 6, 32);
        estimate = shiftedLeft(product(Raw{3} << 27, estimate) - product(half, cube), 3, 32);
    }
    estimate = product(estimate, constant(std::numbers::sqrt2 / 2, 0, 32));
    return exponent > 0 ? Multiplier{std::int32_t(estimate << exponent), 0} : Multiplier{estimate, exponent};
}

}  // namespace graphstep::kernels::qformat

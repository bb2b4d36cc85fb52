#include "core/tensor/narrow_float.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace graphstep {
namespace {

constexpr float notANumber = std::numeric_limits<float>::quiet_NaN();

enum class Specials { Ieee, AllOnesIsNaN, NegativeZeroIsNaN, None };

struct Layout {
    int exponentBits;
    int mantissaBits;
    int bias;
    Specials specials;

    [[nodiscard]] unsigned signBit() const { return 1U << (exponentBits + mantissaBits); }
    [[nodiscard]] unsigned infinity() const { return signBit() - (1U << mantissaBits); }
    [[nodiscard]] unsigned largest() const {
        return specials == Specials::Ieee ? infinity() - 1 : signBit() - (specials == Specials::AllOnesIsNaN ? 2 : 1);
    }
    [[nodiscard]] unsigned nan() const {
        if (specials == Specials::Ieee) {
            return infinity() | (1U << (mantissaBits - 1));
        }
        return specials == Specials::AllOnesIsNaN ? signBit() - 1 : signBit();
    }
};

Layout layoutOf(DType type) {
    switch (type) {
        case DType::F4E2M1:
            return {2, 1, 1, Specials::None};
        case DType::F8E4M3FN:
            return {4, 3, 7, Specials::AllOnesIsNaN};
        case DType::F8E4M3FNUZ:
            return {4, 3, 8, Specials::NegativeZeroIsNaN};
        case DType::F8E5M2:
            return {5, 2, 15, Specials::Ieee};
        case DType::F8E5M2FNUZ:
            return {5, 2, 16, Specials::NegativeZeroIsNaN};
        case DType::F16:
            return {5, 10, 15, Specials::Ieee};
        default:
            return {8, 7, 127, Specials::Ieee};
    }
}

/// The quantiles of the normal distribution that QLoRA's 4-bit type stands for.
constexpr std::array<float, 16> normalFloat4{
    -1.0F,         -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F, 0.0F,
    0.0795802996F, 0.160930201F,  0.246112302F,  0.337915242F,  0.440709829F,  0.562617004F, 0.722956836F,   1.0F};

std::uint16_t encodePowerOfTwo(double value, bool saturate) {
    constexpr int nanCode = 255;
    if (std::isnan(value) || value < 0) {
        return nanCode;
    }
    int exponent = 0;
    const double fraction = std::frexp(value, &exponent);
    const int code = value == 0 ? -1 : std::isinf(value) ? nanCode : exponent + 126 + (fraction >= 0.75 ? 1 : 0);
    return saturate || (code >= 0 && code < nanCode) ? std::clamp(code, 0, nanCode - 1) : nanCode;
}

}  // namespace

float decodeNarrowFloat(DType type, std::uint16_t code) {
    if (type == DType::NF4) {
        return normalFloat4[code & 15];
    }
    if (type == DType::F8E8M0) {
        return code == 255 ? notANumber : std::ldexp(1.0F, code - 127);
    }
    const Layout layout = layoutOf(type);
    const float sign = (code & layout.signBit()) != 0 ? -1.0F : 1.0F;
    const unsigned magnitude = code & (layout.signBit() - 1);
    if (layout.specials == Specials::Ieee && magnitude == layout.infinity()) {
        return sign * std::numeric_limits<float>::infinity();
    }
    if (magnitude > layout.largest() || (layout.specials == Specials::NegativeZeroIsNaN && code == layout.signBit())) {
        return notANumber;
    }
    const int exponent = int(magnitude >> layout.mantissaBits);
    const unsigned mantissa = magnitude & ((1U << layout.mantissaBits) - 1);
    const unsigned significand = exponent == 0 ? mantissa : mantissa | (1U << layout.mantissaBits);
    return sign * std::ldexp(float(significand), std::max(exponent, 1) - layout.bias - layout.mantissaBits);
}

std::uint16_t encodeNarrowFloat(DType type, double value, bool saturate) {
    if (type == DType::NF4) {
        const auto distance = [&](float level) { return std::abs(level - std::clamp(value, -1.0, 1.0)); };
        return std::ranges::min_element(normalFloat4, {}, distance) - normalFloat4.begin();
    }
    if (type == DType::F8E8M0) {
        return encodePowerOfTwo(value, saturate);
    }
    const Layout layout = layoutOf(type);
    if (std::isnan(value)) {
        return layout.nan();
    }
    const unsigned sign = std::signbit(value) ? layout.signBit() : 0;
    const double size = std::min(std::abs(value), 2 * largestFloat(type));
    // Codes count up through the subnormals and each binade alike, so a carry out of the mantissa is right too.
    const int exponent = std::max(size == 0 ? -layout.bias : std::ilogb(size), 1 - layout.bias);
    const auto magnitude = (unsigned(exponent + layout.bias - 1) << layout.mantissaBits) +
                           unsigned(std::nearbyint(std::ldexp(size, layout.mantissaBits - exponent)));
    if (magnitude <= layout.largest()) {
        return magnitude == 0 && layout.specials == Specials::NegativeZeroIsNaN ? 0 : sign | magnitude;
    }
    if (layout.specials == Specials::None || (saturate && bitWidth(type) == 8)) {
        return sign | layout.largest();
    }
    return sign | (layout.specials == Specials::Ieee ? layout.infinity() : layout.nan());
}

}  // namespace graphstep

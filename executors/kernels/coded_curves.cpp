// The kernels of coded_elementwise.h that need an exponential or a table.
#include <array>
#include <bit>
#include <numbers>

#include "executors/kernels/coded_elementwise.h"
#include "executors/kernels/q_format.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

using namespace qformat;

/// A function over all 16-bit codes, as 512 straight pieces.
class Polyline {
public:
    Polyline(float scale, Raw zero, float resultScale, Raw resultZero, const std::function<float(float)>& function) {
        const float first = scale * float(INT16_MIN - zero);
        const float last = scale * float(INT16_MAX - zero);
        const float step = (last - first) / pieces;
        const float gain =
            65536 / (resultScale * float(INT16_MAX - resultZero) - resultScale * float(INT16_MIN - resultZero));
        for (int i = 0; i < pieces; ++i) {
            // A knot takes half of the error that its piece would have in the middle.
            const float start = first + float(i) * step;
            const float knot = std::round(function(start) * gain);
            const float chord = std::round((function(first + float(i + 1) * step) * gain + knot) / 2);
            const float error = chord - std::round(function(start + step / 2) * gain);
            knots_[i] = saturated(roundedAway(knot - std::round(error / 2)), 16);
        }
        knots_.back() = saturated(roundedAway(function(last) * gain), 16);
    }

    [[nodiscard]] Raw operator()(Raw code) const {
        const Raw position = saturated(code, 16) - INT16_MIN;
        const Raw base = knots_[position >> 7];
        const auto rise = std::int16_t(knots_[(position >> 7) + 1] - base);
        return std::int16_t(base + ((rise * (position & 127) + 64) >> 7));
    }

private:
    static constexpr int pieces = 512;
    std::array<Raw, pieces + 1> knots_{};
};

/// The logistic function of position / (24 << fractionBits), in units of 2^-(16 + fractionBits). None past its table.
std::optional<Raw> interpolatedLogistic(Raw position, int fractionBits) {
    static const std::array<Raw, 256> knots = [] {
        const auto curve = [](double i) { return 65536 / (1 + std::exp(-i / 24)); };
        std::array<Raw, 256> all{};
        for (int i = 0; i < 255; ++i) {
            // As in a Polyline, a knot takes half of its piece's error.
            all[i] = std::llround(curve(i) + (curve(i + 0.5) - (curve(i) + curve(i + 1)) / 2) / 2);
        }
        all.back() = 65535;
        return all;
    }();
    const Raw index = position >> fractionBits;
    if (index >= 255) {
        return std::nullopt;
    }
    return (knots[index] << fractionBits) + (position - (index << fractionBits)) * (knots[index + 1] - knots[index]);
}

/// From a code to 3 * 4096ths. A scale of 2^-12, or up to `mostShift` doublings of it, needs no rounding.
std::function<Raw(Raw)> toTablePosition(float scale, int mostShift) {
    const float exponent = std::log2(scale) + 12;
    if (const Raw shift = roundedAway(exponent);
        std::abs(exponent - float(shift)) < 1e-3F && shift >= 0 && shift <= mostShift) {
        return [shift](Raw value) { return value * (Raw{3} << shift); };
    }
    double factor = std::min(scale * 4096.0 * 3, 0x1p30);
    int shift = 0;
    for (; factor <= 32767.0 / 2 && shift <= 30; ++shift) {
        factor *= 2;
    }
    return [whole = Raw(factor), shift](Raw value) { return (value * whole + (Raw{1} << shift >> 1)) >> shift; };
}

/// exp(beta * (x - largest x)) for 8-bit codes. Differences have 5 integer bits, and their sums 12.
class Exponentials {
public:
    static constexpr int differenceBits = 5;
    static constexpr int sumBits = 12;

    Exponentials(float scale, float beta) {
        const double real = std::min(double(beta) * scale * (1 << (31 - differenceBits)), 0x1p31 - 1);
        if (!(real > 1)) {
            fail(ErrorKind::InvalidValue, "beta times the input's scale must be above 2^-26; found {:g}", beta * scale);
        }
        factor_ = Multiplier::of(real);
        reach_ = (Raw{31} << (31 - differenceBits)) >> factor_.exponent;
        for (Raw gap = 0; gap < std::ssize(table_) && gap <= reach_; ++gap) {
            table_[gap] = exponential(factor_(-gap), differenceBits, 32);
        }
    }

    /// `gap` is the distance below the row's largest code.
    [[nodiscard]] bool reaches(Raw gap) const { return gap <= reach_; }
    [[nodiscard]] Raw difference(Raw gap) const { return factor_(-gap); }
    [[nodiscard]] Raw operator()(Raw gap) const { return table_[gap]; }

    /// Turns the codes into gaps.
    [[nodiscard]] Raw sumOver(std::span<Raw> row) const {
        const Raw top = std::ranges::max(row);
        Raw sum = 0;
        for (Raw& value : row) {
            value = top - value;
            sum += shiftedRight(table_[value], sumBits);
        }
        return saturated(sum, 32);
    }

private:
    Multiplier factor_;
    Raw reach_ = 0;
    std::array<Raw, 256> table_{};
};

Tensor softmaxOf16Bits(const Coded& x, float beta, DType result) {
    constexpr double span = 65535;
    static const Polyline exponent(float(10 / span), INT16_MAX, float(2 / span), 0,
                                   [](float real) { return float(std::exp(double(real))); });
    static const Polyline inverse(float(1 / span), INT16_MIN, float(2 / span), 0,
                                  [](float real) { return float(1 / (1.0 + real)); });
    const Multiplier factor = Multiplier::of(x.scale * beta / (10 / span));
    return mapRows(x, {.type = result, .floor = 0}, [&](std::span<Raw> row) {
        const Raw top = std::ranges::max(row);
        Raw sum = 0;
        for (Raw& value : row) {
            value = exponent(factor(value - top) + INT16_MAX);
            sum += value;
        }
        sum = std::clamp<Raw>(sum, 1, INT32_MAX);
        const int zeros = std::countl_zero(std::uint32_t(sum));
        const Raw share = inverse((((sum << (zeros - 1)) + (1 << 13)) >> 14) - 3 * 32768);
        for (Raw& value : row) {
            value = (value * share + (Raw{1} << (31 - zeros) >> 1)) >> (31 - zeros);
        }
    });
}

bool hasEightBits(const Coded& x) {
    const DType type = x.codes.dtype();
    if (type != DType::I8 && type != DType::U8 && type != DType::I16) {
        fail(ErrorKind::InvalidValue, "quantised data must be i8, u8 or i16; found {}", describe(x.codes));
    }
    return type != DType::I16;
}

}  // namespace

Tensor tabulated(const Coded& x, const Coding& result, const std::function<float(float)>& function) {
    if (hasEightBits(x)) {
        const float gain = 1 / result.scale;
        return mapCodes(x, result, [&](Raw value) { return roundedAway(function(x.scale * float(value)) * gain); });
    }
    const Polyline curve(x.scale, x.zero, result.scale, result.zero, function);
    return mapCodes(x, result, [&](Raw value) { return curve(value + x.zero) - result.zero; });
}

Tensor tabulated(const Coded& x, const Coding& result, Unary function) {
    const float lowest = float(lowestInteger(result.type) - result.zero) * result.scale;
    return tabulated(x, result, [=](float real) {
        switch (function) {
            case Unary::Exp:
                return std::exp(real);
            case Unary::Log:
                return real > 0 ? std::log(real) : lowest;
            case Unary::Elu:
                return real < 0 ? std::expm1(real) : real;
            case Unary::Gelu:
                return 0.5F * real * std::erfc(real * -float(std::numbers::sqrt2 / 2));
            case Unary::GeluTanh: {
                constexpr auto slope = float(std::numbers::sqrt2 * std::numbers::inv_sqrtpi);
                return 0.5F * real * (1 + std::tanh(slope * (real + 0.044715F * real * real * real)));
            }
            default:
                fail(ErrorKind::Unsupported, "this function has no table for quantised data");
        }
    });
}

Tensor logisticCoded(const Coded& x, const Coding& result) {
    if (hasEightBits(x)) {
        return tabulated(x, result, [](float real) { return 1 / (1 + std::exp(-real)); });
    }
    return mapCodes(x, result, [position = toTablePosition(x.scale, 0)](Raw value) {
        const Raw at = position(value);
        const Raw upper = interpolatedLogistic(std::abs(at), 9).value_or(Raw{INT16_MAX} << 10);
        return (at >= 0 ? upper + 512 : (Raw{1} << 25) - upper + 511) >> 10;
    });
}

Tensor tanhCoded(const Coded& x, const Coding& result) {
    if (hasEightBits(x)) {
        return tabulated(x, result, [](float real) { return std::tanh(real); });
    }
    // tanh(x) = 2 * logistic(2 * x) - 1.
    return mapCodes(x, result, [position = toTablePosition(x.scale, 1)](Raw value) {
        const Raw at = position(value);
        const Raw size = interpolatedLogistic(std::abs(at), 8).value_or(Raw{UINT16_MAX} << 8) - (Raw{1} << 23);
        return (at >= 0 ? size + 128 : 127 - size) >> 8;
    });
}

Tensor softmaxCoded(const Coded& x, float beta, DType result) {
    if (!hasEightBits(x)) {
        return softmaxOf16Bits(x, beta, result);
    }
    const Exponentials exponentials(x.scale, beta);
    return mapRows(x, {.type = result, .zero = lowestInteger(result)}, [&](std::span<Raw> row) {
        const Multiplier share = reciprocal(exponentials.sumOver(row), Exponentials::sumBits);
        for (Raw& gap : row) {
            gap = shiftedRight(product(share.significand, exponentials(gap)), 31 - share.exponent - bitWidth(result));
        }
    });
}

Tensor logSoftmaxCoded(const Coded& x, DType result) {
    if (!hasEightBits(x)) {
        fail(ErrorKind::Unsupported, "quantised data must have 8 bits here; found {}", describe(x.codes));
    }
    const Exponentials exponentials(x.scale, 1);
    constexpr int fractionBits = 31 - Exponentials::differenceBits;
    return mapRows(x, {.type = result, .zero = Raw(highestInteger(result))}, [&](std::span<Raw> row) {
        const double sum = std::ldexp(double(exponentials.sumOver(row)), Exponentials::sumBits - 31);
        const Raw logarithm = std::llround(std::ldexp(std::log(sum), fractionBits));
        for (Raw& gap : row) {
            gap = exponentials.reaches(gap) ? shiftedRight(exponentials.difference(gap) - logarithm, fractionBits - 4)
                                            : INT32_MIN;
        }
    });
}

}  // namespace graphstep::kernels

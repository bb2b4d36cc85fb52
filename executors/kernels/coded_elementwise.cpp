#include "executors/kernels/coded_elementwise.h"

#include <bit>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/q_format.h"
#include "executors/kernels/support.h"

// Factors are written in the precision in which integer runtimes compute them. Widening one changes last bits.
namespace graphstep::kernels {
namespace {

using namespace qformat;

void requireBits(const Coded& x, int bits) {
    if (!isInteger(x.codes.dtype()) || bitWidth(x.codes.dtype()) != bits) {
        fail(ErrorKind::Unsupported, "quantised data must have {} bits here; found {}", bits, describe(x.codes));
    }
}

std::optional<int> powerOfTwo(float scale) {
    const float exponent = std::log2(scale);
    return std::abs(exponent - std::round(exponent)) < 1e-3F ? std::optional(int(std::round(exponent))) : std::nullopt;
}

/// Brings two operands to one scale, which is twice the larger of theirs, with `headroom` more fraction bits.
struct CommonScale {
    CommonScale(const Coded& a, const Coded& b, int headroom)
        : scale(2 * std::max(a.scale, b.scale)),
          unit(Raw{1} << headroom),
          first(Multiplier::of(a.scale / scale)),
          second(Multiplier::of(b.scale / scale)) {}

    double scale;
    Raw unit;
    Multiplier first;
    Multiplier second;
};

void requireNotNegative(const Coded& x) {
    for (const std::int64_t code : toVector<std::int64_t>(x.codes)) {
        if (code < x.zero) {
            fail(ErrorKind::InvalidValue, "a quantised root needs values of 0 or more; found {:g}",
                 double(code - x.zero) * x.scale);
        }
    }
}

}  // namespace

Tensor quantizeAway(const Tensor& data, const Tensor& scales, const Tensor& zeros, std::int64_t axis) {
    requireFloat(data, "the data");
    const auto spread = [&](const Tensor& values) {
        const Tensor wide = values.size() == 1 ? values.reshaped({}) : alongAxis(values, axis, data.rank());
        requireBroadcastsTo(wide, data.shape(), "the scales");
        return convert(wide, DType::F32);
    };
    const Tensor steps = unary(Unary::RoundHalfAway, divide(convert(data, DType::F32), spread(scales)));
    const DType type = zeros.dtype();
    return convert(clamp(add(steps, spread(zeros)), double(lowestInteger(type)), double(highestInteger(type))), type);
}

Tensor recode(const Coded& x, const Coding& result) {
    return mapCodes(x, result, Multiplier::of(double(x.scale) / result.scale));
}

Tensor recodeInFloats(const Coded& x, const Coding& result) {
    const float factor = x.scale * (1 / result.scale);
    const float bias = float(-x.zero) * factor;
    return mapCodes(x, result, [&](Raw value) { return roundedAway(float(value + x.zero) * factor + bias); });
}

Tensor addCoded(const Coded& a, const Coded& b, const Coding& result, const CodedSumOptions& options) {
    const bool isWide = bitWidth(result.type) > 8;
    const Raw sign = options.subtracts ? -1 : 1;
    const auto first = powerOfTwo(a.scale);
    const auto second = powerOfTwo(b.scale);
    if (const auto sum = powerOfTwo(result.scale);
        isWide && options.shiftsPowersOfTwo && first && second && sum && std::max(*first, *second) == *sum) {
        return mapCodes(a, b, result, [&](Raw x, Raw y) {
            return shiftedRight(x, *sum - *first) + sign * shiftedRight(y, *sum - *second);
        });
    }
    const CommonScale common(a, b, isWide ? 15 : 20);
    const Multiplier back = Multiplier::of(common.scale / (float(common.unit) * result.scale));
    if (!isWide && isByteInteger(a.codes.dtype()) && isByteInteger(b.codes.dtype()) &&
        a.codes.shape() == b.codes.shape()) {
        Tensor sums = Tensor::uninitialized(result.type, a.codes.shape());
        parallelFor(sums.size(), grainFor(4), [&](std::int64_t begin, std::int64_t end) {
            const auto termOf = [&](const Coded& x, Multiplier factor) {
                return hot::Term{&x.codes.data<std::uint8_t>()[begin], isSignedInteger(x.codes.dtype()),
                                 std::int32_t(x.zero), factor};
            };
            hot::addCodes(termOf(a, common.first), termOf(b, common.second), int(sign), back, result.range(),
                          &sums.mutableData<std::uint8_t>()[begin], end - begin);
        });
        return sums;
    }
    return mapCodes(a, b, result, [&](Raw x, Raw y) {
        return back(common.first(x * common.unit) + sign * common.second(y * common.unit));
    });
}

Tensor multiplyCoded(const Coded& a, const Coded& b, const Coding& result) {
    const Multiplier factor = Multiplier::of(double(a.scale) * b.scale / result.scale);
    return mapCodes(a, b, result, [&](Raw x, Raw y) { return factor(x * y); });
}

Tensor divideCoded(const Coded& a, const Coded& b, const Coding& result) {
    const Multiplier factor = Multiplier::of(a.scale / (double(b.scale) * result.scale));
    return mapCodes(a, b, result, [&](Raw x, Raw y) {
        if (y == 0) {
            fail(ErrorKind::InvalidValue, "a quantised number is divided by zero");
        }
        const Raw dividend = y < 0 ? -x : x;
        const Multiplier inverse = reciprocal(std::abs(y), 31);
        const int headroom = std::countl_zero(std::uint32_t(dividend < 0 ? ~dividend : dividend)) - 1;
        const Raw quotient = Multiplier{inverse.significand, headroom}(dividend);
        return Multiplier{factor.significand, factor.exponent + inverse.exponent - headroom}(quotient);
    });
}

Tensor squaredDifferenceCoded(const Coded& a, const Coded& b, const Coding& result) {
    requireBits(a, 8);
    requireBits(b, 8);
    const CommonScale common(a, b, 7);
    const Multiplier back =
        Multiplier::of(common.scale * common.scale / (float(common.unit * common.unit) * result.scale));
    return mapCodes(a, b, result, [&](Raw x, Raw y) {
        const Raw difference = common.first(x * common.unit) - common.second(y * common.unit);
        return back(difference * difference);
    });
}

Tensor comparable(const Coded& x) {
    const Multiplier factor = Multiplier::of(x.scale);
    return mapCodes(x, {.type = DType::I32}, [&](Raw value) { return factor(value * 256); });
}

Tensor absoluteCoded(const Coded& x, const Coding& result) {
    const Multiplier factor = Multiplier::of(double(x.scale) / result.scale);
    return mapCodes(x, result, [&](Raw value) { return factor(std::abs(value)); });
}

Tensor leakyReluCoded(const Coded& x, float slope, const Coding& result) {
    const Multiplier above = Multiplier::of(double(x.scale) / result.scale);
    const Multiplier below = Multiplier::of(double(x.scale) * std::abs(slope) / result.scale);
    return mapCodes(x, result, [&](Raw value) {
        return value >= 0 ? above(value) : slope < 0 ? -below(value) : below(value);
    });
}

Tensor preluCoded(const Coded& x, const Coded& slopes, const Coding& result) {
    const Multiplier above = Multiplier::of(double(x.scale) / result.scale);
    const Multiplier below = Multiplier::of(double(x.scale) * slopes.scale / result.scale);
    return mapCodes(x, slopes, result,
                    [&](Raw value, Raw slope) { return value >= 0 ? above(value) : below(value * slope); });
}

Tensor hardSwishCoded(const Coded& x, const Coding& result) {
    requireBits(x, 8);
    constexpr int width = 16;
    const float fineScale = x.scale / 128;
    const Multiplier toResult = Multiplier::of(fineScale / result.scale);
    const Multiplier toRamp = Multiplier::of(fineScale / (3.0F / 32768));  // [-3, 3] becomes [-1, 1].
    if (toResult.exponent > 0) {
        fail(ErrorKind::InvalidValue, "the output's scale {:g} must be above a 128th of the input's, {:g}",
             result.scale, x.scale);
    }
    return mapCodes(x, result, [&](Raw value) {
        const Raw fine = value * 128;
        // The last doubling comes after the product, so that only it can saturate.
        Raw ramp = saturated(fine * (Raw{1} << std::max(toRamp.exponent - 1, 0)), width);
        ramp = product(ramp, toRamp.narrowed(), width);
        ramp = toRamp.exponent > 0 ? saturated(2 * ramp, width) : shiftedRight(ramp, -toRamp.exponent);
        const Raw gate = (ramp + 32768) >> 1;
        return shiftedRight(gate * product(fine, toResult.narrowed(), width) / 32768, -toResult.exponent);
    });
}

Tensor rootCoded(const Coded& x, const Coding& result) {
    requireNotNegative(x);
    return mapCodes(x, result, [&](Raw value) {
        return roundedAway(std::trunc(std::sqrt(x.scale * float(value)) / result.scale));
    });
}

Tensor inverseRootCoded(const Coded& x, const Coding& result) {
    requireNotNegative(x);
    if (bitWidth(x.codes.dtype()) > 8) {
        return tabulated(x, result, [&](float real) { return real > 0 ? 1 / std::sqrt(real) : 32767 * result.scale; });
    }
    constexpr int fractionBits = 20;
    const Multiplier factor = Multiplier::of(1.0 / (std::sqrt(x.scale) * result.scale));
    return mapCodes(x, result, [&](Raw value) -> Raw {
        const Multiplier root = inverseRoot(value);
        const Raw fine = Multiplier{root.significand, root.exponent + fractionBits}(1);
        return value <= 0 ? INT32_MAX : Multiplier{factor.significand, factor.exponent - fractionBits}(fine);
    });
}

Tensor normalizeL2Coded(const Coded& x, DType result) {
    requireBits(x, 8);
    return mapRows(x, {.type = result, .zero = isSignedInteger(result) ? 0 : 128}, [&](std::span<Raw> row) {
        Raw squares = 0;
        for (const Raw value : row) {
            squares += value * value;
        }
        const Multiplier factor = inverseRoot(saturated(squares, 32));
        for (Raw& value : row) {
            // The two types scale by 128 at different points, and so round differently.
            value = isSignedInteger(result) ? Multiplier{factor.significand, factor.exponent + 7}(value)
                                            : factor(128 * value);
        }
    });
}

}  // namespace graphstep::kernels

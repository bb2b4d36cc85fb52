#include "executors/kernels/hot/codes.h"

#include <algorithm>
#include <cmath>

namespace graphstep::hot {
namespace {

using kernels::qformat::Multiplier;
using kernels::qformat::Raw;

template <typename F>
void roundEach(CodeRange range, std::uint8_t* __restrict y, std::int64_t count, F stepsAt) {
    const auto zero = float(range.zero);
    const auto lowest = float(range.lowest);
    const auto highest = float(range.highest);
    for (std::int64_t i = 0; i < count; ++i) {
        const float code = std::nearbyint(stepsAt(i)) + zero;
        y[i] = std::uint8_t(std::int32_t(std::isnan(code) ? 0 : std::min(std::max(code, lowest), highest)));
    }
}

template <typename F>
void encodeEach(CodeRange range, std::uint8_t* __restrict y, std::int64_t count, F stepsAt) {
    for (std::int64_t i = 0; i < count; ++i) {
        y[i] = std::uint8_t(std::min<Raw>(std::max<Raw>(stepsAt(i) + range.zero, range.lowest), range.highest));
    }
}

}  // namespace

void quantize(const float* x, float scale, CodeRange range, std::uint8_t* y, std::int64_t count) {
    roundEach(range, y, count, [=](std::int64_t i) { return x[i] / scale; });
}

void requantize(const std::int32_t* sums, Operand multipliers, CodeRange range, std::uint8_t* y, std::int64_t count) {
    if (multipliers.repeated) {
        roundEach(range, y, count, [=, factor = *multipliers.data](std::int64_t i) { return float(sums[i]) * factor; });
    } else {
        roundEach(range, y, count, [=](std::int64_t i) { return float(sums[i]) * multipliers.data[i]; });
    }
}

void rescaleSums(const std::int32_t* sums, SumScaling scaling, CodeRange range, std::uint8_t* y, std::int64_t count) {
    encodeEach(range, y, count, [=](std::int64_t i) {
        return Multiplier{scaling.significands[i], scaling.exponents[i]}(Raw(sums[i]) + scaling.offsets[i]);
    });
}

void addCodes(Term a, Term b, int sign, Multiplier back, CodeRange range, std::uint8_t* y, std::int64_t count) {
    const auto termAt = [](Term term, std::int64_t i) {
        const std::int32_t code = term.isSigned ? std::int8_t(term.codes[i]) : term.codes[i];
        return term.factor(Raw(code - term.zero) * (1 << 20));
    };
    encodeEach(range, y, count, [=](std::int64_t i) { return back(termAt(a, i) + sign * termAt(b, i)); });
}

}  // namespace graphstep::hot

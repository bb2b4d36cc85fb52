#pragma once

#include <cstdint>

#include "executors/kernels/hot/rows.h"
#include "executors/kernels/q_format.h"

/// Loops that end in quantised integers of one byte.
namespace graphstep::hot {

/// What is added to a whole number of steps, and the bounds of the sum.
struct CodeRange {
    std::int32_t zero;
    std::int32_t lowest;
    std::int32_t highest;
};

/// For each element, what is added to its sum and the parts of its qformat::Multiplier.
struct SumScaling {
    const std::int32_t* offsets;
    const std::int32_t* significands;
    const std::int32_t* exponents;
};

/// A term of a sum is factor((code - zero) * 2^20).
struct Term {
    const std::uint8_t* codes;
    bool isSigned;
    std::int32_t zero;
    kernels::qformat::Multiplier factor;
};

#pragma GCC visibility push(default)

/// Rounds x / scale, with halves to even. NaN gives code 0, here and in the next.
void quantize(const float* x, float scale, CodeRange range, std::uint8_t* y, std::int64_t count);
/// Rounds float(sum) * multiplier likewise.
void requantize(const std::int32_t* sums, Operand multipliers, CodeRange range, std::uint8_t* y, std::int64_t count);
/// In integers alone, as is the next.
void rescaleSums(const std::int32_t* sums, SumScaling scaling, CodeRange range, std::uint8_t* y, std::int64_t count);
/// back(a + sign * b).
void addCodes(Term a, Term b, int sign, kernels::qformat::Multiplier back, CodeRange range, std::uint8_t* y,
              std::int64_t count);

#pragma GCC visibility pop

}  // namespace graphstep::hot

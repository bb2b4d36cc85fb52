#pragma once

#include <cstdint>

/// Windows that slide over one padded plane: result i comes from plane[i + offset], for the offset of each tap.
namespace graphstep::hot {

/// The loops read and write up to this many elements past their last.
inline constexpr std::int64_t tapOverrun = 64;

struct Taps {
    const std::int64_t* offsets;
    std::int64_t count;
};

#pragma GCC visibility push(default)

void sumTaps(const float* plane, Taps taps, const float* weights, float start, float* y, std::int64_t count);
/// Passes NaN on.
void largestOfTaps(const float* plane, Taps taps, float* y, std::int64_t count);

#pragma GCC visibility pop

}  // namespace graphstep::hot

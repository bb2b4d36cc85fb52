#include "executors/kernels/hot/taps.h"

#include <limits>

#include "executors/kernels/hot/vectors.h"

namespace graphstep::hot {
namespace {

using Floats = Vector<float>;

// Several vectors at once, since each step waits for the one before it.
template <typename F>
void foldTaps(const float* plane, Taps taps, float start, float* y, std::int64_t count, F combine) {
    constexpr std::int64_t together = 4;
    constexpr std::int64_t lanes = lanesOf<float>;
    static_assert(together * lanes <= tapOverrun);
    for (std::int64_t i = 0; i < count; i += together * lanes) {
        std::array<Floats, together> results;
        results.fill(broadcast(start));
        for (std::int64_t tap = 0; tap < taps.count; ++tap) {
            const float* from = plane + i + taps.offsets[tap];
#pragma GCC unroll 4
            for (int v = 0; v < together; ++v) {
                results[v] = combine(results[v], load<Floats>(from + v * lanes), tap);
            }
        }
#pragma GCC unroll 4
        for (int v = 0; v < together; ++v) {
            store(results[v], y + i + v * lanes);
        }
    }
}

}  // namespace

void sumTaps(const float* plane, Taps taps, const float* weights, float start, float* y, std::int64_t count) {
    foldTaps(plane, taps, start, y, count,
             [=](Floats sums, Floats x, std::int64_t tap) { return sums + x * weights[tap]; });
}

void largestOfTaps(const float* plane, Taps taps, float* y, std::int64_t count) {
    foldTaps(
        plane, taps, -std::numeric_limits<float>::infinity(), y, count, [](Floats largest, Floats x, std::int64_t) {
            return ((largest < x) | (x != x)) ? x : largest;  // NOLINT(misc-redundant-expression): the test for NaN.
        });
}

}  // namespace graphstep::hot

#include "viewers/tensor/distribution.h"

#include <algorithm>
#include <cmath>

namespace graphstep {
namespace {

/// Takes in the quantiser's whole range if that leaves the values room, and otherwise the steps on either side.
ValueRange widened(const ValueRange& values, const QuantizerSteps& steps) {
    constexpr double mostDilution = 4;
    const ValueRange& ends = steps.range;
    if (ends.high - ends.low <= mostDilution * (values.high - values.low)) {
        return values.with(ends);
    }
    const auto stepNear = [&](double count) { return std::clamp(ends.low + count * steps.step, ends.low, ends.high); };
    // A value that lies on a step must not pull in the next by a rounding error.
    constexpr double slack = 1e-3;
    return values.with({stepNear(std::floor((values.low - ends.low) / steps.step + slack)),
                        stepNear(std::ceil((values.high - ends.low) / steps.step - slack))});
}

std::int64_t countClipped(const Tensor& tensor, const QuantizerSteps& steps) {
    std::int64_t clipped = 0;
    scanReals(tensor, 0, tensor.size(), [&](std::int64_t, std::span<const double> reals) {
        clipped += std::ranges::count_if(reals, [&](double real) {
            return real < steps.range.low - steps.step / 2 || real > steps.range.high + steps.step / 2;
        });
        return true;
    });
    return clipped;
}

}  // namespace

Distribution Distribution::of(const Tensor& first, const Tensor* second, std::optional<QuantizerSteps> steps) {
    const Statistics stats = statistics(first).value_or(Statistics());
    if (!isFloat(first.dtype())) {
        steps.reset();  // They are real values, and these are codes.
    }
    if (second == nullptr && !steps) {
        return {histogram(first, stats)};
    }
    ValueRange range = ValueRange::of(first, stats);
    if (second != nullptr) {
        range = range.with(ValueRange::of(*second, statistics(*second).value_or(Statistics())));
    }
    range = steps ? widened(range, *steps) : range;
    constexpr int bins = 96;
    return {histogram(first, range, bins), second != nullptr ? histogram(*second, range, bins) : Histogram(), steps,
            steps && !steps->variesByChannel ? countClipped(first, *steps) : 0};
}

}  // namespace graphstep

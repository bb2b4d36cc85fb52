#pragma once

#include <optional>
#include <string>
#include <vector>

#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

/// The values that a quantiser can give.
struct QuantizerSteps {
    std::string node;
    ValueRange range;
    double step = 0;
    bool variesByChannel = false;  ///< If so, this is the range of the channel with the largest step.
};

/// What a histogram shows: one tensor or two over one range, and the quantiser that rounds them.
struct Distribution {
    Histogram first;
    Histogram second;  ///< Without counts if there is one tensor.
    std::optional<QuantizerSteps> steps;
    std::int64_t clipped = 0;  ///< Elements of the first that lie more than half a step outside the quantiser's range.

    /// `second` may be null. Honours a CancellationScope.
    [[nodiscard]] static Distribution of(const Tensor& first, const Tensor* second,
                                         std::optional<QuantizerSteps> steps);
};

}  // namespace graphstep

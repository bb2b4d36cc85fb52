#pragma once

#include <array>

#include "core/tensor/tensor.h"

/// Choosing among scored boxes, for detectors that rank, cap or rescore them as they go.
namespace graphstep::kernels {

struct Detection {
    float score;
    std::int64_t image;
    std::int64_t label;
    std::int64_t index;        ///< Among the image's boxes.
    std::array<float, 4> box;  ///< The low corner, then the high one. If they are swapped it overlaps nothing.
};

using Detections = std::vector<Detection>;

/// Orders by falling score, keeping the order of equals, and keeps at most `most`, or all if that is negative.
void keepBest(Detections& detections, std::int64_t most = -1);

struct OverlapOptions {
    float threshold = 0;     ///< A box goes if its intersection over union with a kept one is above this.
    std::int64_t most = -1;  ///< How many to keep; all if negative.
    /// If positive, an overlap only multiplies the score by exp(-overlap^2 / (2 * sigma)), and a box goes when its
    /// score is no longer above `lowestScore`.
    float softSigma = 0;
    float lowestScore = 0;
};

/// Greedy non-maximum suppression. The result is ordered by falling score.
[[nodiscard]] Detections withoutOverlaps(Detections candidates, const OverlapOptions& options);

}  // namespace graphstep::kernels

#pragma once

#include <optional>

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

enum class BoxEncoding {
    Corners,  ///< Two opposite corners, in either order.
    CentreAndSize,
};

struct SuppressionOptions {
    BoxEncoding encoding = BoxEncoding::Corners;
    std::int64_t mostPerClass = 0;
    double overlapThreshold = 0;           ///< A box goes if its intersection over union with a kept one is above this.
    std::optional<double> scoreThreshold;  ///< Only scores above this count.
};

/// Greedy non-maximum suppression of `boxes` [batch, count, 4] by `scores` [batch, classes, count].
/// The result is I64 [kept, 3]: batch, class and box, ordered by batch, class and falling score.
[[nodiscard]] Tensor suppressNonMaxima(const Tensor& boxes, const Tensor& scores, const SuppressionOptions& options);

}  // namespace graphstep::kernels

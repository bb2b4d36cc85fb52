#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/tensor/quantization.h"
#include "viewers/tensor/tensor_slice.h"

namespace graphstep {

/// The first elements of a tensor, or of one line through it, in order of their real values.
struct Ranking {
    struct Entry {
        std::int64_t element = 0;  ///< A row-major position.
        double value = 0;
    };

    struct Order {
        bool isSmallestFirst = false;
        bool isOfWholeTensor = false;  ///< Otherwise along the slice's rows.
        std::int64_t most = 1;
    };

    std::vector<Entry> entries;  ///< NaN comes first in either order, and equals in the order of their positions.
    std::int64_t count = 0;      ///< Of the elements that were ranked.
    /// The logarithm of the softmax's denominator, for a line of finite scores that are not probabilities already.
    std::optional<double> logSumOfExponentials;

    /// Honours a CancellationScope.
    [[nodiscard]] static Ranking of(const TensorSlice& line, const std::optional<Quantization>& quantization,
                                    const Order& order);
};

/// The line along the innermost axis that `suits`, or else along the innermost that is longer than 1.
[[nodiscard]] TensorSlice lineOfScores(const Tensor& tensor, const std::function<bool(std::int64_t extent)>& suits);

}  // namespace graphstep

#pragma once

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

/// On Bool, Min is "all" and Max is "any".
enum class Reduction { Sum, Mean, Product, Max, Min, L1, L2, SumOfSquares, LogSum, LogSumExp };

/// Reduces exactly these axes, so with none each element is reduced alone. An empty set gives the reduction's
/// identity, and NaN for a mean. Long float sums accumulate in double precision; an integer mean truncates.
[[nodiscard]] Tensor reduce(Reduction reduction, const Tensor& data, const Shape& axes, bool keepDims);

enum class Extreme { Largest, Smallest };

struct ArgExtremeOptions {
    std::int64_t axis = 0;
    bool keepDims = true;
    bool lastOfEquals = false;
};
/// I64 positions along the axis. NaN counts as the extreme.
[[nodiscard]] Tensor argExtreme(Extreme extreme, const Tensor& data, const ArgExtremeOptions& options);

struct CumulativeOptions {
    std::int64_t axis = 0;
    bool exclusive = false;  ///< Leaves each element out of its own result.
    bool reverse = false;
};
[[nodiscard]] Tensor cumulativeSum(const Tensor& data, const CumulativeOptions& options);
[[nodiscard]] Tensor cumulativeProduct(const Tensor& data, const CumulativeOptions& options);
/// The logarithm of the cumulative sum of the exponentials of floats, without overflow.
[[nodiscard]] Tensor cumulativeLogSumExp(const Tensor& data, std::int64_t axis);

}  // namespace graphstep::kernels

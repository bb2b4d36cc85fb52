#pragma once

#include <vector>

#include "core/tensor/tensor.h"

namespace graphstep {

/// The relative error among the elements at one index of one axis.
struct SliceError {
    int axis = 0;
    std::int64_t index = 0;
    double relative = 0;
    bool isHidden = false;  ///< It is large, and the error of the whole tensor gives no hint of that.
};

/// Every index of the short axes and the worst few of the others, the worst first. Slices too small to have a
/// distribution are left out. `b` is of the size of `a`. Honours a CancellationScope.
[[nodiscard]] std::vector<SliceError> sliceErrors(const Tensor& a, const Tensor& b);

}  // namespace graphstep

#pragma once

#include "core/tensor/tensor.h"

/// NaN sorts above every number.
namespace graphstep::kernels {

struct TopKOptions {
    std::int64_t count = 0;  ///< At most the extent of the axis.
    std::int64_t axis = -1;
    bool largest = true;
    bool orderByIndex = false;  ///< Otherwise the best comes first.
};

struct Ranked {
    Tensor values;
    Tensor indices;  ///< I64. Of equal values, the lower index wins.
};

[[nodiscard]] Ranked topK(const Tensor& data, const TopKOptions& options);

/// All but `values` are I64 vectors.
struct Distinct {
    Tensor values;
    Tensor firstIndices;  ///< Where each value first occurs.
    Tensor inverse;       ///< For each slice of the data, its position in `values`.
    Tensor counts;
};

/// The different slices along an axis, in ascending order or in order of first appearance. Strings too.
[[nodiscard]] Distinct distinctSlices(const Tensor& data, std::int64_t axis, bool sorted);

/// For each element of `data`, the position of the last equal one among `keys`, or -1. NaN equals NaN. Strings too.
[[nodiscard]] Shape positionsAmong(const Tensor& data, const Tensor& keys);

}  // namespace graphstep::kernels

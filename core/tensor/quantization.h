#pragma once

#include <cstdint>
#include <optional>

#include "core/tensor/tensor.h"

namespace graphstep {

/// real = (stored - zeroPoint) * scale. The two hold a single element, or a vector along `axis`, or with a
/// `blockSize` have the data's rank and one element for each block of that many along `axis`.
struct Quantization {
    Tensor scale;
    std::optional<Tensor> zeroPoint;
    std::int64_t axis = 1;
    std::int64_t blockSize = 0;

    [[nodiscard]] bool fits(const Tensor& tensor) const;
    /// Of the element at a row-major position. The tensor must fit.
    [[nodiscard]] double realValue(const Tensor& tensor, std::int64_t index) const;
};

}  // namespace graphstep

#pragma once

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

/// start, start + step, ... up to but without `limit`. The three are single elements of one type, the result's.
[[nodiscard]] Tensor range(const Tensor& start, const Tensor& limit, const Tensor& step);

/// Ones on a diagonal, zeros elsewhere. A positive `diagonal` lies above the main one.
[[nodiscard]] Tensor eye(DType type, std::int64_t rows, std::int64_t columns, std::int64_t diagonal);

// F64 values that depend on the seed and the position alone.
/// In [0, 1).
[[nodiscard]] Tensor randomUniform(const Shape& shape, std::uint64_t seed);
/// With mean 0 and deviation 1.
[[nodiscard]] Tensor randomNormal(const Shape& shape, std::uint64_t seed);

/// I64 [batch, samples]: classes drawn from unnormalised log-probabilities [batch, classes].
[[nodiscard]] Tensor sampleClasses(const Tensor& logits, std::int64_t samples, std::uint64_t seed);

}  // namespace graphstep::kernels

#pragma once

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

enum class AmongEquals { Before, After };

/// I64: where each value would go in an ascending sequence. `sorted` is one sequence, or has one along its last axis
/// for each run along the last axis of `values`.
[[nodiscard]] Tensor insertionPoints(const Tensor& sorted, const Tensor& values, AmongEquals side);

/// I64: where in its channel of [N, C, spatial...] each maximum of adaptiveMaxPool() first occurs.
[[nodiscard]] Tensor adaptiveMaxPoolIndices(const Tensor& data, const Shape& outputExtents);

struct Decoded {
    Tensor classes;  ///< I64 [batch, time], filled up with -1.
    Tensor lengths;  ///< I64 [batch].
};
/// Greedy CTC decoding of [batch, time, classes]: the best class of each step within its item's length, less blanks.
[[nodiscard]] Decoded decodeBestPath(const Tensor& scores, const Shape& lengths, std::int64_t blank, bool mergeRepeats);

/// I64: follows `parents` back from the last step of each beam. Both are [time, batch, beams]. What comes after a
/// beam's first `endToken`, or its item's length, is `endToken`.
[[nodiscard]] Tensor traceBeams(const Tensor& tokens, const Tensor& parents, const Shape& lengths,
                                std::int64_t endToken);

}  // namespace graphstep::kernels

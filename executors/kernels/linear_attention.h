#pragma once

#include <optional>

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

struct LinearAttentionOptions {
    std::optional<double> scale;  ///< 1 / sqrt(key size) if not given.
    std::optional<Tensor> state;  ///< [batch, value heads, key size, value size]; zeros if not given.
    /// [batch, value heads, tokens, key size or 1]: the logarithm of what each token leaves of the state.
    std::optional<Tensor> decay;
    /// [batch, value heads or 1, tokens, 1]. With it, a token writes this share of what its value adds to what the
    /// state already gives for its key.
    std::optional<Tensor> rate;
    bool keepsEveryState = false;
};

struct LinearlyAttended {
    Tensor result;
    Tensor state;
    std::optional<Tensor> everyState;  ///< [batch, tokens, value heads, key size, value size].
};

/// Each token adds the outer product of its key and its value to a state, which its query then reads. Operands are F32
/// [batch, heads, tokens, size]. Where one has fewer heads than another, each of its heads serves a run of them.
[[nodiscard]] LinearlyAttended attendLinearly(const Tensor& query, const Tensor& key, const Tensor& value,
                                              const LinearAttentionOptions& options);

}  // namespace graphstep::kernels

#pragma once

#include <optional>

#include "core/tensor/tensor.h"

/// Unless stated otherwise, operands are floats laid out as [batch, heads, tokens, head size].
namespace graphstep::kernels {

/// From and to [batch, tokens, heads * head size].
[[nodiscard]] Tensor splitHeads(const Tensor& packed, std::int64_t heads);
[[nodiscard]] Tensor mergeHeads(const Tensor& data);

/// The scores as they are after each stage of attention.
enum class ScoreStage { Scaled, Capped, Masked, Weights };

struct AttentionOptions {
    std::optional<double> scale;  ///< 1 / sqrt(head size) if not given.
    double softCap = 0;           ///< If positive, scores become softCap * tanh(score / softCap).
    std::vector<Tensor> biases;   ///< Then these are added; each broadcasts to [batch, heads, queries, keys].
    /// Makes attention causal: query i is at this position plus i, and sees no key after that.
    std::optional<std::int64_t> firstQueryPosition;
    std::optional<std::int64_t> window;  ///< With causal attention, how many keys a query sees, its own included.
    std::optional<Tensor> sinks;         ///< [heads]: a further score that takes part in the softmax but has no value.
    std::optional<DType> softmaxType;    ///< What the softmax takes and gives is rounded to this.
    bool zerosWhenAllHidden = false;     ///< A query whose biases hide every key gives zeros rather than NaN.
    ScoreStage keptStage = ScoreStage::Masked;
};

struct Attended {
    Tensor result;
    Tensor scores;  ///< At AttentionOptions::keptStage.
};

/// softmax(query * key' * scale) * value. Keys and values may have fewer heads, each serving a run of query heads.
[[nodiscard]] Attended attend(const Tensor& query, const Tensor& key, const Tensor& value,
                              const AttentionOptions& options);

/// The result of attend(), from a few queries at a time so that their scores stay in the cache. Takes no sinks.
[[nodiscard]] Tensor attendInBlocks(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options);

enum class RotaryPairs {
    Halves,      ///< Element i turns with element i + angles.
    Neighbours,  ///< Element 2i turns with element 2i + 1.
};

/// Rotates the first 2 * angles elements of each head. `cosines` and `sines` broadcast to [batch, heads, tokens,
/// angles].
[[nodiscard]] Tensor rotatePairs(const Tensor& data, const Tensor& cosines, const Tensor& sines, RotaryPairs pairs);

}  // namespace graphstep::kernels

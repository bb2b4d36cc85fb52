// GroupQueryAttention of com.microsoft. Each batch item has a cache of its own length, and is computed alone.
#include <algorithm>

#include "executors/kernels/attention.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

enum Input : std::uint8_t {
    Query,
    Key,
    ValueInput,
    PastKey,
    PastValue,
    LastPositions,
    TotalLength,
    Cosines,
    Sines,
    Positions,
    Bias,
    Sinks,
    KeyScale,
    ValueScale,
    QueryNorm,
    KeyNorm,
    QueryLengths,
    InputCount,
};

/// [batch, heads, tokens, head size] each.
struct Heads {
    Tensor query;
    Tensor key;
    Tensor value;
};

/// Where one batch item stands, in positions from its first token.
struct Progress {
    std::int64_t firstQuery = 0;
    std::int64_t cached = 0;  ///< Tokens before the new keys, whether or not the cache still holds them.
    std::int64_t added = 0;   ///< New keys that enter the cache.
    std::int64_t total = 0;   ///< Keys that are not padding.
    bool isFirstPrompt = false;
};

Tensor tokensOf(const Tensor& x, std::int64_t begin, std::int64_t end) {
    return slice(x, {{2, begin, end}});
}

Tensor itemOf(const Tensor& x, std::int64_t item) {
    return x.dim(0) == 1 ? x : slice(x, {{0, item, item + 1}});
}

Tensor normalizedHeads(const OpCall& op, const Tensor& x, Input weight, std::string_view ownEpsilon) {
    const double epsilon = op.attribute<double>(ownEpsilon, realAttribute(op, "qk_norm_epsilon", 1e-6F));
    return normalize(x, {.axes = {-1}, .epsilon = epsilon, .subtractMean = false, .scale = &op.input(weight)}).result;
}

Heads headsOf(const OpCall& op) {
    const std::int64_t heads = requireInRange(intAttribute(op, "num_heads"), 1, largestParameter, "num_heads");
    const std::int64_t keyHeads = requireInRange(intAttribute(op, "kv_num_heads"), 1, heads, "kv_num_heads");
    const std::vector<Tensor> parts =
        op.hasInput(Key) ? std::vector{splitHeads(op.input(Query), heads), splitHeads(op.input(Key), keyHeads),
                                       splitHeads(op.input(ValueInput), keyHeads)}
                         : split(splitHeads(op.input(Query), heads + 2 * keyHeads), 1, {heads, keyHeads, keyHeads});
    if (!op.hasInput(QueryNorm) && !op.hasInput(KeyNorm)) {
        return {parts[0], parts[1], parts[2]};
    }
    return {normalizedHeads(op, parts[0], QueryNorm, "q_norm_epsilon"),
            normalizedHeads(op, parts[1], KeyNorm, "k_norm_epsilon"), parts[2]};
}

bool slides(const OpCall& op) {
    return flagAttribute(op, "sliding_window_cache");
}

/// How many of the last of `tokens` the cache holds. A sliding one evicts all that lies outside the window at once,
/// whenever it overflows.
std::int64_t residentOf(const OpCall& op, std::int64_t tokens) {
    if (!slides(op)) {
        return tokens;
    }
    const std::int64_t capacity = op.input(PastKey).dim(2);
    const std::int64_t window = requireInRange(intAttribute(op, "local_window_size", -1), 1, capacity,
                                               "local_window_size, for a sliding cache,");
    const std::int64_t evicted = capacity - window + 1;
    return tokens <= capacity ? tokens : tokens - evicted * ceilDivide(tokens - capacity, evicted);
}

Progress progressOf(const OpCall& op, const Heads& heads, std::int64_t item) {
    const std::int64_t tokens = heads.query.dim(2);
    const std::int64_t total =
        requireInRange(elementAs<std::int64_t>(op.input(LastPositions), item), -1, largestParameter, "seqlens_k") + 1;
    if (op.hasInput(QueryLengths)) {
        const std::int64_t valid = requireInRange(elementAs<std::int64_t>(op.input(QueryLengths), item), 0,
                                                  std::min(tokens, total), "query_seqlens");
        return {total - valid, total - valid, valid, total};
    }
    const bool isFirstPrompt = op.scalarInput<std::int64_t>(TotalLength) == tokens;
    const std::int64_t firstQuery =
        isFirstPrompt ? 0 : requireInRange(total - 1, tokens - 1, largestParameter, "seqlens_k") + 1 - tokens;
    // A layer with no keys of its own reads a cache that another layer has already filled.
    const bool sharesCache = heads.key.dim(2) == 0;
    return {firstQuery, sharesCache ? total : firstQuery, heads.key.dim(2), total, isFirstPrompt};
}

Tensor rotated(const OpCall& op, const Tensor& x, std::int64_t item, const Progress& at) {
    if (!flagAttribute(op, "do_rotary") || x.dim(2) == 0) {
        return x;
    }
    Tensor positions = Tensor::scalar(at.firstQuery);
    if (op.hasInput(Positions)) {
        // A first prompt counts up from the very first id, in every batch item.
        const Tensor& ids = op.input(Positions);
        positions = at.isFirstPrompt ? sliceAt(reshape(ids, {-1}), 0, 0) : slice(itemOf(ids, item), {{1, 0, x.dim(2)}});
    }
    return rotateAt(x, positions, op.input(Cosines), op.input(Sines), flagAttribute(op, "rotary_interleaved"));
}

/// `firstKey` is the position of the first of the `keys` that the cache holds.
AttentionOptions optionsOf(const OpCall& op, std::int64_t item, const Progress& at, const Tensor& query,
                           std::int64_t firstKey, std::int64_t keys) {
    AttentionOptions options{
        .scale = scaleOf(op), .softCap = realAttribute(op, "softcap", 0), .sinks = inputIfGiven(op, Sinks)};
    const std::int64_t window = intAttribute(op, "local_window_size", -1);
    if (flagAttribute(op, "causal", true)) {
        options.firstQueryPosition = at.firstQuery - firstKey;
        options.window = window > 0 ? std::optional(window) : std::nullopt;
    } else {
        requireInRange(window, -1, -1, "local_window_size, without causal,");
    }
    if (!options.sinks && intAttribute(op, "smooth_softmax", 0) == 1) {
        options.sinks = Tensor::zeros(DType::F32, {query.dim(1)});
    }
    if (op.hasInput(Bias)) {
        options.biases.push_back(
            slice(itemOf(op.input(Bias), item), {{2, 0, query.dim(2)}, {3, firstKey, firstKey + keys}}));
    }
    return options;
}

Tensor paddedTo(const Tensor& x, std::int64_t tokens) {
    requireInRange(x.dim(2), 0, tokens, "the length that seqlens_k implies");
    return pad(x, {.before = Shape(4), .after = {0, 0, tokens - x.dim(2), 0}});
}

/// The item's result in place of its query, and its present cache.
Heads attendItem(const OpCall& op, const Heads& heads, std::int64_t item, std::int64_t capacity) {
    const Progress at = progressOf(op, heads, item);
    const std::int64_t tokens = heads.query.dim(2);
    const Tensor query =
        rotated(op, tokensOf(itemOf(heads.query, item), 0, op.hasInput(QueryLengths) ? at.added : tokens), item, at);
    Tensor key = rotated(op, tokensOf(itemOf(heads.key, item), 0, at.added), item, at);
    Tensor value = tokensOf(itemOf(heads.value, item), 0, at.added);
    const std::int64_t resident = residentOf(op, at.cached);
    if (resident > 0) {
        requireInRange(resident, 0, op.input(PastKey).dim(2), "the past length that seqlens_k implies");
        key = concat({tokensOf(itemOf(op.input(PastKey), item), 0, resident), key}, 2);
        value = concat({tokensOf(itemOf(op.input(PastValue), item), 0, resident), value}, 2);
    }
    const std::int64_t firstKey = at.cached - resident;
    const std::int64_t keys = std::min(key.dim(2), at.total - firstKey);
    const Tensor result = query.dim(2) == 0 || keys == 0
                              ? Tensor::zeros(query.dtype(), query.shape())
                              : attend(query, tokensOf(key, 0, keys), tokensOf(value, 0, keys),
                                       optionsOf(op, item, at, query, firstKey, keys))
                                    .result;
    const auto present = [&](const Tensor& x) {
        return paddedTo(slides(op) ? tokensOf(x, keys - residentOf(op, at.total), keys) : x, capacity);
    };
    return {paddedTo(result, tokens), present(key), present(value)};
}

Values groupQueryAttentionOp(const OpCall& op) {
    if (op.hasInput(KeyScale) || op.hasInput(ValueScale) || op.wantsOutput(3)) {
        fail(ErrorKind::Unsupported, "{} is not supported",
             op.wantsOutput(3) ? "the output_qk output" : "a quantised key and value cache");
    }
    const Heads heads = headsOf(op);
    const std::int64_t batch = heads.query.dim(0);
    for (const Input lengths : {LastPositions, QueryLengths}) {
        if (lengths == LastPositions || op.hasInput(lengths)) {
            requireLength(op.integers(lengths).size(), batch, lengths == LastPositions ? "seqlens_k" : "query_seqlens");
        }
    }
    const std::int64_t total =
        requireInRange(op.scalarInput<std::int64_t>(TotalLength), slides(op) ? 1 : heads.query.dim(2), largestParameter,
                       "total_sequence_length");
    const std::int64_t past = op.hasInput(PastKey) ? op.input(PastKey).dim(2) : 0;
    std::vector<Tensor> results;
    std::vector<Tensor> keys;
    std::vector<Tensor> values;
    for (std::int64_t item = 0; item < batch; ++item) {
        const Heads out = attendItem(op, heads, item, slides(op) ? past : std::max(total, past));
        results.push_back(out.query);
        keys.push_back(out.key);
        values.push_back(out.value);
    }
    return {mergeHeads(concat(results, 0)), concat(keys, 0), concat(values, 0)};
}

constexpr OpEntry table[] = {
    {.domain = microsoftDomain,
     .name = "GroupQueryAttention",
     .run = groupQueryAttentionOp,
     .reads = {InputCount,
               "causal do_rotary k_norm_epsilon kv_num_heads local_window_size num_heads q_norm_epsilon "
               "qk_norm_epsilon rotary_interleaved scale sliding_window_cache smooth_softmax softcap",
               "k_quant_type=none v_quant_type=none kv_cache_bit_width qk_output=0"}},
};

}  // namespace

OpFamily groupQueryOps() {
    return table;
}

}  // namespace graphstep::onnxops

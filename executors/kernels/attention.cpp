#include "executors/kernels/attention.h"

#include <algorithm>
#include <limits>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

Tensor hideUnseenKeys(const Tensor& scores, const AttentionOptions& options) {
    const std::int64_t first = requireInRange(*options.firstQueryPosition, 0, largestParameter, "the past length");
    const Tensor all = Tensor::filled(DType::Bool, subShape(scores.shape(), 2), 1);
    Tensor seen = keepTriangle(all, Triangle::Lower, first);
    if (options.window) {
        seen = keepTriangle(seen, Triangle::Upper,
                            first + 1 - requireInRange(*options.window, 1, largestParameter, "the window"));
    }
    return select(seen, scores, scalarLike(scores, -std::numeric_limits<double>::infinity()));
}

Tensor softmaxWithSinks(const Tensor& scores, const Tensor& sinks) {
    requireShape(sinks, {scores.dim(1)}, "the sinks");
    const Tensor column =
        broadcastTo(alongAxis(convert(sinks, scores.dtype()), 1, 4), joined(subShape(scores.shape(), 0, 3), {1}));
    return slice(softmax(concat({scores, column}, -1), -1), {{-1, 0, scores.dim(-1)}});
}

Tensor weightsOf(const Tensor& scores, const AttentionOptions& options) {
    const Tensor taken = convert(scores, options.softmaxType.value_or(scores.dtype()));
    Tensor weights =
        convert(options.sinks ? softmaxWithSinks(taken, *options.sinks) : softmax(taken, -1), scores.dtype());
    if (!options.zerosWhenAllHidden || options.biases.empty()) {
        return weights;
    }
    // The biases decide, not the scores, so that a NaN or an infinity from the operands still shows.
    Tensor bias = Tensor::zeros(scores.dtype(), {1});
    for (const Tensor& part : options.biases) {
        bias = add(bias, convert(part, scores.dtype()));
    }
    const Tensor isAllHidden = isOfClass(FloatClass::NegativeInfinite, reduce(Reduction::Max, bias, {-1}, true));
    return select(isAllHidden, scalarLike(weights, 0), weights);
}

}  // namespace

Tensor splitHeads(const Tensor& packed, std::int64_t heads) {
    requireRank(packed, 3, "data with packed heads");
    const std::int64_t size = exactQuotient(packed.dim(2), heads, "the number of heads");
    return moveAxis(packed.reshaped({packed.dim(0), packed.dim(1), heads, size}), 2, 1);
}

Tensor mergeHeads(const Tensor& data) {
    requireRank(data, 4, "data with separate heads");
    return moveAxis(data, 1, 2).reshaped({data.dim(0), data.dim(2), checkedMultiply(data.dim(1), data.dim(3))});
}

Attended attend(const Tensor& query, const Tensor& key, const Tensor& value, const AttentionOptions& options) {
    requireFloat(query, "the query");
    requireSameType(query, key);
    requireSameType(query, value);
    requireRank(query, 4, "the query");
    requireShape(key, {query.dim(0), key.dim(1), key.dim(2), query.dim(3)}, "the key");
    requireShape(value, {query.dim(0), key.dim(1), key.dim(2), value.dim(3)}, "the value");
    const std::int64_t share = exactQuotient(query.dim(1), key.dim(1), "the number of key heads");
    // The queries that share a key head become further rows of one product.
    const auto grouped = [&](const Tensor& x) {
        return x.reshaped({x.dim(0), key.dim(1), checkedMultiply(share, x.dim(2)), x.dim(3)});
    };
    const auto ungrouped = [&](const Tensor& x) {
        return x.reshaped(joined(subShape(query.shape(), 0, 3), {x.dim(3)}));
    };

    Tensor scores = scaled(ungrouped(matMul(grouped(widen(query)), widen(key), {.transposeB = true})),
                           options.scale.value_or(1 / std::sqrt(double(query.dim(3)))));
    Tensor kept;
    const auto reach = [&](ScoreStage stage) { kept = stage == options.keptStage ? scores : kept; };
    reach(ScoreStage::Scaled);
    if (options.softCap > 0) {
        scores = unary(Unary::ScaledTanh, scores, options.softCap, 1 / options.softCap);
    }
    reach(ScoreStage::Capped);
    for (const Tensor& bias : options.biases) {
        requireBroadcastsTo(bias, scores.shape(), "an attention mask or bias");
        scores = add(scores, convert(bias, scores.dtype()));
    }
    if (options.firstQueryPosition) {
        scores = hideUnseenKeys(scores, options);
    }
    reach(ScoreStage::Masked);
    scores = weightsOf(scores, options);
    reach(ScoreStage::Weights);
    return {convert(ungrouped(matMul(grouped(scores), widen(value))), query.dtype()), kept};
}

Tensor attendInBlocks(const Tensor& query, const Tensor& key, const Tensor& value, const AttentionOptions& options) {
    constexpr std::int64_t rows = 128;
    constexpr std::int64_t fewestScores = 8192;  // In a block; below that, its overhead costs more than it saves.
    if (query.size() == 0 || value.size() == 0 || std::min(query.dim(2), rows) * key.dim(2) < fewestScores) {
        return attend(query, key, value, options).result;
    }
    requireRank(query, 4, "the query");
    requireShape(key, {query.dim(0), key.dim(1), key.dim(2), query.dim(3)}, "the key");
    requireShape(value, {query.dim(0), key.dim(1), key.dim(2), value.dim(3)}, "the value");
    const std::int64_t share = exactQuotient(query.dim(1), key.dim(1), "the number of key heads");
    const Shape lead = subShape(query.shape(), 0, 3);
    std::vector<Tensor> biases;
    for (const Tensor& bias : options.biases) {
        requireBroadcastsTo(bias, joined(lead, {key.dim(2)}), "an attention mask or bias");
        biases.push_back(bias.reshaped(joined(Shape(4 - bias.rank(), 1), bias.shape())));
    }
    // An axis that is broadcast stays whole.
    const auto part = [](const Tensor& x, std::vector<SliceRange> ranges) {
        std::erase_if(ranges, [&](const SliceRange& range) { return x.dim(range.axis) == 1; });
        return slice(x, ranges);
    };
    const Shape tasks{query.dim(0), query.dim(1), ceilDivide(query.dim(2), rows)};
    std::vector<Tensor> blocks(elementCount(tasks));
    parallelFor(std::ssize(blocks), 1, [&](std::int64_t task, std::int64_t /*end*/) {
        const Shape at = unravel(task, tasks);
        const SliceRange item{0, at[0], at[0] + 1};
        const std::vector<SliceRange> own{item, {1, at[1], at[1] + 1}, {2, at[2] * rows, (at[2] + 1) * rows}};
        const std::vector<SliceRange> shared{item, {1, at[1] / share, at[1] / share + 1}};
        AttentionOptions local = options;
        std::ranges::transform(biases, local.biases.begin(), [&](const Tensor& bias) { return part(bias, own); });
        if (local.firstQueryPosition) {
            *local.firstQueryPosition += at[2] * rows;
        }
        blocks[task] = attend(part(query, own), part(key, shared), part(value, shared), local).result;
    });
    return concat(blocks, 2).reshaped(joined(lead, {value.dim(3)}));
}

Tensor rotatePairs(const Tensor& data, const Tensor& cosines, const Tensor& sines, RotaryPairs pairs) {
    requireFloat(data, "the data");
    requireRank(data, 4, "the data");
    const std::int64_t angles = requireInRange(cosines.dim(-1), 1, data.dim(3) / 2, "the number of angles");
    const Shape half = joined(subShape(data.shape(), 0, 3), {angles});
    requireBroadcastsTo(cosines, half, "the cosines");
    requireShape(sines, cosines.shape(), "the sines");
    const Tensor wide = widen(data);
    const Tensor cosine = convert(cosines, wide.dtype());
    const Tensor sine = convert(sines, wide.dtype());
    const bool halves = pairs == RotaryPairs::Halves;
    const Tensor x = slice(wide, {halves ? SliceRange{3, 0, angles} : SliceRange{3, 0, 2 * angles, 2}});
    const Tensor y = slice(wide, {halves ? SliceRange{3, angles, 2 * angles} : SliceRange{3, 1, 2 * angles, 2}});
    const Tensor turned =
        stack({subtract(multiply(x, cosine), multiply(y, sine)), add(multiply(x, sine), multiply(y, cosine))},
              halves ? 3 : 4);
    const Tensor rest = slice(wide, {{3, 2 * angles, data.dim(3)}});
    return convert(concat({turned.reshaped(joined(subShape(half, 0, 3), {2 * angles})), rest}, 3), data.dtype());
}

}  // namespace graphstep::kernels

// The attention operators of the default domain.
#include "executors/kernels/attention.h"

#include <limits>

#include "executors/kernels/linear_attention.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Tensor hidden() {
    return Tensor::scalar(-std::numeric_limits<float>::infinity());
}

Tensor biasFor(const Tensor& isSeen) {
    return select(isSeen, Tensor::scalar(0.0F), hidden());
}

Tensor withHeads(const OpCall& op, std::size_t index, std::string_view heads) {
    const Tensor& input = floatInput(op, index);
    return input.rank() == 3 ? splitHeads(input, intAttribute(op, heads)) : input;
}

/// A mask that is shorter than the keys hides the rest.
Tensor maskBias(const Tensor& mask, std::int64_t keys) {
    requireRankAtLeast(mask, 1, "the mask");
    const Tensor bias = mask.dtype() == DType::Bool ? biasFor(mask) : convert(mask, realType(mask.dtype()));
    const Tensor filler = convert(hidden(), bias.dtype());
    PadOptions options{.before = Shape(bias.rank()), .after = Shape(bias.rank()), .value = &filler};
    options.after.back() = keys - requireInRange(bias.dim(-1), 0, keys, "the length of the mask");
    return pad(bias, options);
}

/// Hides the keys that are padding, or too far from a query on either side.
std::optional<Tensor> positionBias(const OpCall& op, const Tensor& query, std::int64_t keys) {
    const Tensor keyPositions = positionsUpTo(keys);
    Tensor firstQuery = Tensor::scalar<std::int64_t>(op.hasInput(4) ? op.input(4).dim(2) : 0);
    std::optional<Tensor> isSeen;
    const auto require = [&](Comparison relation, const Tensor& bound) {
        const Tensor holds = compare(relation, keyPositions, bound);
        isSeen = isSeen ? binary(Binary::And, *isSeen, holds) : holds;
    };
    if (op.hasInput(6)) {
        const Shape lengths = op.integers(6);
        requireLength(lengths.size(), query.dim(0), "nonpad_kv_seqlen");
        const Tensor valid = Tensor::of({query.dim(0), 1, 1, 1}, lengths);
        require(Comparison::Less, valid);
        firstQuery = op.hasInput(4) ? firstQuery : subtract(valid, Tensor::scalar(query.dim(2)));
    }
    const Tensor positions = add(firstQuery, unsqueeze(positionsUpTo(query.dim(2)), {1}));
    const auto reach = [&](std::string_view side) {
        return std::min(requireInRange(intAttribute(op, side, -1), -1, INT64_MAX, side), largestParameter);
    };
    if (const std::int64_t left = reach("left_window_size"); left >= 0) {
        require(Comparison::GreaterOrEqual, subtract(positions, Tensor::scalar(left)));
    }
    if (const std::int64_t right = flagAttribute(op, "is_causal") ? 0 : reach("right_window_size"); right >= 0) {
        require(Comparison::LessOrEqual, add(positions, Tensor::scalar(right)));
    }
    return isSeen ? std::optional(biasFor(*isSeen)) : std::nullopt;
}

Values attentionOp(const OpCall& op) {
    const Tensor query = withHeads(op, 0, "q_num_heads");
    Tensor key = withHeads(op, 1, "kv_num_heads");
    Tensor value = withHeads(op, 2, "kv_num_heads");
    requireRank(query, 4, "the query");
    if (op.hasInput(4) || op.hasInput(5)) {
        key = concat({op.input(4), key}, 2);
        value = concat({op.input(5), value}, 2);
    }
    constexpr ScoreStage stages[] = {ScoreStage::Scaled, ScoreStage::Capped, ScoreStage::Masked, ScoreStage::Weights};
    AttentionOptions options{
        .softCap = std::abs(realAttribute(op, "softcap", 0)),
        .zerosWhenAllHidden = true,
        .keptStage =
            stages[requireInRange(intAttribute(op, "qk_matmul_output_mode", 0), 0, 3, "qk_matmul_output_mode")]};
    if (op.hasAttribute("scale")) {
        options.scale = op.attribute<double>("scale");
    }
    if (op.hasAttribute("softmax_precision")) {
        options.softmaxType = typeAttribute(op, "softmax_precision", query.dtype());
    }
    if (op.hasInput(3)) {
        options.biases.push_back(maskBias(op.input(3), key.dim(2)));
    }
    if (const std::optional<Tensor> bias = positionBias(op, query, key.dim(2))) {
        options.biases.push_back(*bias);
    }
    const DType wide = computeType(query.dtype());
    requireSameType(query, key);
    const Attended out = attend(widen(query), widen(key), convert(value, wide), options);
    const Tensor result = convert(out.result, query.dtype());
    return {op.input(0).rank() == 3 ? mergeHeads(result) : result, key, value,
            op.wantsOutput(3) ? Value(convert(out.scores, query.dtype())) : Value()};
}

Values linearAttentionOp(const OpCall& op) {
    const auto inHeads = [&](std::size_t index, std::int64_t heads) {
        return splitHeads(convert(floatInput(op, index), DType::F32), heads);
    };
    const std::int64_t keyHeads = intAttribute(op, "kv_num_heads");
    const std::int64_t ownHeads = intAttribute(op, "v_num_heads", 0);
    const std::int64_t valueHeads = ownHeads != 0 ? ownHeads : keyHeads;
    const auto [isGated, isDelta] = op.choice<std::pair<bool, bool>>("update_rule", {{"gated_delta", {true, true}},
                                                                                     {"gated", {true, false}},
                                                                                     {"delta", {false, true}},
                                                                                     {"linear", {false, false}}});
    if (op.hasInput(4) != isGated || op.hasInput(5) != isDelta) {
        fail(ErrorKind::InvalidValue, "this update_rule takes {} decay and {} beta", isGated ? "a" : "no",
             isDelta ? "a" : "no");
    }
    LinearAttentionOptions options{.scale = scaleOf(op), .keepsEveryState = op.wantsOutput(2)};
    if (op.hasInput(3)) {
        options.state = convert(floatInput(op, 3), DType::F32);
    }
    if (isGated) {
        options.decay = inHeads(4, valueHeads);
    }
    if (isDelta) {
        options.rate = inHeads(5, op.input(5).dim(-1));
    }
    const LinearlyAttended out = attendLinearly(inHeads(0, intAttribute(op, "q_num_heads")), inHeads(1, keyHeads),
                                                inHeads(2, valueHeads), options);
    const DType stateType = op.input(op.hasInput(3) ? 3 : 0).dtype();
    return {convert(mergeHeads(out.result), op.input(0).dtype()), convert(out.state, stateType),
            out.everyState ? Value(convert(*out.everyState, stateType)) : Value()};
}

constexpr OpEntry table[] = {
    {.name = "Attention",
     .since = 23,
     .run = attentionOp,
     .reads = {7,
               "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode right_window_size scale "
               "softcap softmax_precision"}},
    {.name = "LinearAttention",
     .since = 27,
     .run = linearAttentionOp,
     .reads = {6, "kv_num_heads q_num_heads scale update_rule v_num_heads", "chunk_size"}},
};

}  // namespace

OpFamily attentionOps() {
    return table;
}

}  // namespace graphstep::onnxops

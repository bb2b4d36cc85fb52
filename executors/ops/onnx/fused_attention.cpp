#include "executors/kernels/attention.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

// The attention operators of com.microsoft, other than GroupQueryAttention.
namespace graphstep::onnxops {
namespace {

// True where a query may see a key; it broadcasts to [batch, heads, queries, keys].
Tensor visibleKeys(const Tensor& mask, std::int64_t batch, std::int64_t queries, std::int64_t keys) {
    requireInteger(mask, "the mask");
    const Tensor values = convert(mask, DType::I64);
    if (mask.rank() == 1) {
        // Each item's end, optionally followed by each item's start.
        const Tensor bounds = reshape(values, {mask.size() == 2 * batch ? 2 : 1, batch, 1, 1, 1});
        const Tensor beforeEnd = compare(Comparison::Less, positionsUpTo(keys), sliceAt(bounds, 0, 0));
        return bounds.dim(0) == 1
                   ? beforeEnd
                   : binary(Binary::And, beforeEnd,
                            compare(Comparison::GreaterOrEqual, positionsUpTo(keys), sliceAt(bounds, 0, 1)));
    }
    const Tensor flags = compare(Comparison::Greater, values, scalarLike(values, 0));
    if (mask.rank() == 4) {
        return slice(flags, {{2, keys - queries, keys}, {3, 0, keys}});
    }
    return unsqueeze(flags, mask.rank() == 2 ? Shape{1, 2} : Shape{1});
}

// What Attention and MultiHeadAttention share once keys and values include the past.
Attended attendWithMask(const OpCall& op, const Tensor& query, const Tensor& key, const Tensor& value,
                        std::int64_t pastLength, const Tensor* mask, const Tensor* bias) {
    AttentionOptions options{.scale = scaleOf(op)};
    if (mask != nullptr) {
        options.biases.push_back(select(visibleKeys(*mask, query.dim(0), query.dim(2), key.dim(2)), Tensor::scalar(0.0),
                                        Tensor::scalar(realAttribute(op, "mask_filter_value", -10000))));
    }
    if (bias != nullptr) {
        options.biases.push_back(*bias);
    }
    if (flagAttribute(op, "unidirectional") && query.dim(2) > 1) {
        options.firstQueryPosition = pastLength;
    }
    return attend(query, key, value, options);
}

// `projected` holds queries, keys and values side by side.
Values selfAttention(const OpCall& op, const Tensor& projected, DType type, const Tensor* mask, const Tensor* past,
                     const Tensor* bias) {
    const Shape sizes = intsAttribute(op, "qkv_hidden_sizes");
    std::vector<Tensor> parts = sizes.empty() ? splitEvenly(projected, -1, 3) : split(projected, -1, sizes);
    requireLength(parts.size(), 3, "qkv_hidden_sizes");
    for (Tensor& part : parts) {
        part = splitHeads(part, intAttribute(op, "num_heads"));
    }
    if (past != nullptr) {
        requireRank(*past, 5, "past");
        parts[1] = concat({widen(sliceAt(*past, 0, 0)), parts[1]}, 2);
        parts[2] = concat({widen(sliceAt(*past, 0, 1)), parts[2]}, 2);
    }
    const Attended out =
        attendWithMask(op, parts[0], parts[1], parts[2], past != nullptr ? past->dim(3) : 0, mask, bias);
    return {convert(mergeHeads(out.result), type),
            op.wantsOutput(1) ? Value(convert(stack({parts[1], parts[2]}, 0), type)) : Value()};
}

Values attentionOp(const OpCall& op) {
    const Tensor projected = plusOptionalInput(matMul(widen(floatInput(op, 0)), widen(op.input(1))), op, 2);
    return selfAttention(op, projected, op.input(0).dtype(), op.optionalInput(3), op.optionalInput(4),
                         op.optionalInput(5));
}

Values qAttentionOp(const OpCall& op) {
    const Tensor sums = matMul(Factor{op.input(0), inputIfGiven(op, 6)}, Factor{op.input(1), inputIfGiven(op, 7)});
    const Tensor scale = multiply(widen(floatInput(op, 3)), widen(op.input(4)));
    const Tensor projected = plusOptionalInput(multiply(convert(sums, DType::F32), scale), op, 2);
    return selfAttention(op, projected, op.input(3).dtype(), op.optionalInput(5), op.optionalInput(8), nullptr);
}

Values multiHeadAttentionOp(const OpCall& op) {
    const std::int64_t heads = intAttribute(op, "num_heads");
    const DType type = floatInput(op, 0).dtype();
    std::vector<Tensor> parts;
    for (std::size_t index = 0; parts.size() < 3; ++index) {
        const Tensor input = widen(op.input(index));
        if (input.rank() != 5) {
            parts.push_back(input.rank() == 4 && index > 0 ? input : splitHeads(input, heads));
            continue;
        }
        // Packed as [batch, tokens, heads, parts, head size].
        requireInRange(input.dim(3), 3 - std::ssize(parts), 3 - std::ssize(parts), "the number of packed parts");
        for (std::int64_t part = 0; part < input.dim(3); ++part) {
            parts.push_back(moveAxis(sliceAt(input, 3, part), 2, 1));
        }
    }
    if (op.hasInput(3)) {
        const auto width = [&](std::size_t i) { return checkedMultiply(parts[i].dim(1), parts[i].dim(3)); };
        const std::vector<Tensor> biases = split(widen(op.input(3)), 0, {width(0), width(1), width(2)});
        // Keys and values that come with separate heads have had their bias added already.
        for (std::size_t i = 0; i < (op.hasInput(1) && op.input(1).rank() == 4 ? 1 : 3); ++i) {
            parts[i] = add(parts[i], biases[i].reshaped({parts[i].dim(1), 1, parts[i].dim(3)}));
        }
    }
    if (op.hasInput(6)) {
        parts[1] = concat({widen(op.input(6)), parts[1]}, 2);
        parts[2] = concat({widen(op.input(7)), parts[2]}, 2);
    }
    const Attended out = attendWithMask(op, parts[0], parts[1], parts[2], op.hasInput(6) ? op.input(6).dim(2) : 0,
                                        op.optionalInput(4), op.optionalInput(5));
    return {convert(mergeHeads(out.result), type), convert(parts[1], type), convert(parts[2], type),
            convert(out.scores, type)};
}

Values rotaryEmbeddingOp(const OpCall& op) {
    const Tensor& input = op.input(0);
    const std::int64_t rotated = intAttribute(op, "rotary_embedding_dim", 0);
    const auto cache = [&](std::size_t index) {
        return rotated > 0 ? slice(op.input(index), {{1, 0, rotated / 2}}) : op.input(index);
    };
    const auto rotate = [&](const Tensor& x) {
        return rotateAt(x, op.input(1), cache(2), cache(3), flagAttribute(op, "interleaved"));
    };
    if (input.rank() == 4) {
        return {rotate(input)};
    }
    std::int64_t heads = intAttribute(op, "num_heads", 0);
    if (heads == 0) {
        heads = exactQuotient(input.dim(-1), checkedMultiply(2, op.input(2).dim(1)),
                              "the head size that cos_cache implies");
    }
    return {mergeHeads(rotate(splitHeads(input, heads)))};
}

constexpr OpEntry table[] = {
    {.domain = microsoftDomain,
     .name = "Attention",
     .run = attentionOp,
     .reads = {6, "mask_filter_value num_heads qkv_hidden_sizes scale unidirectional",
               "do_rotary=0 past_present_share_buffer=0 rotary_embedding_dim"}},
    {.domain = microsoftDomain,
     .name = "MultiHeadAttention",
     .run = multiHeadAttentionOp,
     .reads = {8, "mask_filter_value num_heads scale unidirectional"}},
    {.domain = microsoftDomain,
     .name = "QAttention",
     .run = qAttentionOp,
     .reads = {9, "mask_filter_value num_heads scale unidirectional", "do_rotary=0 past_present_share_buffer=0"}},
    {.domain = microsoftDomain,
     .name = "RotaryEmbedding",
     .run = rotaryEmbeddingOp,
     .reads = {4, "interleaved num_heads rotary_embedding_dim", "is_packed_batching=0 scale=1"}},
};

}  // namespace

OpFamily fusedAttentionOps() {
    return table;
}

}  // namespace graphstep::onnxops

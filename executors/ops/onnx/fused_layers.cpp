#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/reduce.h"
#include "executors/ops/onnx/adapting.h"

// The activations and normalisations that ONNX Runtime's optimiser fuses.
namespace graphstep::onnxops {
namespace {

template <Unary Function>
Values biasedGeluOp(const OpCall& op) {
    return {convert(unary(Function, plusOptionalInput(widen(floatInput(op, 0)), op, 1)), op.input(0).dtype())};
}

Values quickGeluOp(const OpCall& op) {
    return {unary(Unary::Swish, floatInput(op, 0), realAttribute(op, "alpha", 1.702F))};
}

Values biasSplitGeluOp(const OpCall& op) {
    const std::vector<Tensor> halves = splitEvenly(plusOptionalInput(widen(floatInput(op, 0)), op, 1), -1, 2);
    return {convert(multiply(halves[0], unary(Unary::Gelu, halves[1])), op.input(0).dtype())};
}

template <bool Simplified>
Values skipLayerNormalizationOp(const OpCall& op) {
    const DType type = floatInput(op, 0).dtype();
    requireSameType(op.input(0), op.input(1));
    const Tensor sum = plusOptionalInput(plusOptionalInput(widen(op.input(0)), op, 1), op, Simplified ? 3 : 4);
    const Normalized out = normalize(sum, {.axes = {-1},
                                           .epsilon = realAttribute(op, "epsilon", 1e-12F),
                                           .subtractMean = !Simplified,
                                           .scale = &op.input(2),
                                           .bias = Simplified ? nullptr : op.optionalInput(3)});
    return {convert(out.result, type), out.mean, out.inverseDeviation, convert(sum, type)};
}

Values embedLayerNormalizationOp(const OpCall& op) {
    const Tensor& tokens = op.input(0);
    requireRank(tokens, 2, "input_ids");
    const DType type = floatInput(op, 2).dtype();
    const auto embedded = [&](std::size_t table, const Tensor& ids) {
        requireRank(op.input(table), 2, "an embedding table");
        requireBroadcastsTo(ids, tokens.shape(), "segment and position ids");
        return widen(gather(op.input(table), ids, {}));
    };
    requireAllocatable(DType::I64, {tokens.dim(1)});
    const Tensor positions = op.hasInput(8) ? op.input(8) : Tensor::vector(axisRange(0, tokens.dim(1)));
    Tensor sum = add(embedded(2, tokens), embedded(3, positions));
    if (op.hasInput(1)) {
        sum = add(sum, embedded(4, op.input(1)));
    }
    const Normalized out = normalize(
        sum,
        {.axes = {-1}, .epsilon = realAttribute(op, "epsilon", 1e-12F), .scale = &op.input(5), .bias = &op.input(6)});
    const Tensor lengths =
        op.hasInput(7) ? reduce(Reduction::Sum, op.input(7), {1}, false) : Tensor::zeros(DType::I32, {tokens.dim(0)});
    return {convert(out.result, type), lengths, convert(sum, type)};
}

constexpr OpEntry table[] = {
    {.domain = microsoftDomain, .name = "BiasGelu", .run = biasedGeluOp<Unary::Gelu>, .reads = {2}},
    {.domain = microsoftDomain, .name = "BiasSplitGelu", .run = biasSplitGeluOp, .reads = {2}},
    {.domain = microsoftDomain,
     .name = "EmbedLayerNormalization",
     .run = embedLayerNormalizationOp,
     .reads = {9, "epsilon", "mask_index_type"}},
    {.domain = microsoftDomain, .name = "FastGelu", .run = biasedGeluOp<Unary::GeluTanh>, .reads = {2}},
    {.domain = microsoftDomain, .name = "Gelu", .run = biasedGeluOp<Unary::Gelu>},
    {.domain = microsoftDomain, .name = "QuickGelu", .run = quickGeluOp, .reads = {1, "alpha"}},
    {.domain = microsoftDomain,
     .name = "SkipLayerNormalization",
     .run = skipLayerNormalizationOp<false>,
     .reads = {5, "epsilon"}},
    {.domain = microsoftDomain,
     .name = "SkipSimplifiedLayerNormalization",
     .run = skipLayerNormalizationOp<true>,
     .reads = {4, "epsilon"}},
};

}  // namespace

OpFamily fusedLayerOps() {
    return table;
}

}  // namespace graphstep::onnxops

#include "executors/kernels/normalization.h"

#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

double epsilonOf(const OpCall& op) {
    return realAttribute(op, "epsilon", 1e-5F);
}

Tensor hardmax(const Tensor& data, std::int64_t axis) {
    if (data.size() == 0) {
        return data;
    }
    return oneHot(argExtreme(Extreme::Largest, data, {.axis = axis, .keepDims = false}), scalarLike(data, 0),
                  scalarLike(data, 1), {.depth = data.dim(axis), .axis = axis});
}

// Before version 13, these work on all the axes from `axis` on as if they were one.
template <auto Kernel>
Values softmaxLike(const OpCall& op) {
    const Tensor& data = floatInput(op, 0);
    if (op.version() >= 13) {
        return {Kernel(data, intAttribute(op, "axis", -1))};
    }
    const std::int64_t axis = normalizeAxis(intAttribute(op, "axis", 1), data.rank());
    return {Kernel(flatten(data, axis), 1).reshaped(data.shape())};
}

Values trainBatchNormalization(const OpCall& op, const Tensor& data, const BatchStatistics& stored) {
    const Shape axes = joined({0}, axisRange(2, data.rank()));
    const Tensor wide = widen(data);
    const Tensor mean = reduce(Reduction::Mean, wide, axes, false);
    const Tensor centred = subtract(wide, alongAxis(mean, 1, data.rank()));
    const Tensor variance = reduce(Reduction::Mean, multiply(centred, centred), axes, false);
    const double momentum = realAttribute(op, "momentum", 0.9F);
    const auto running = [&](const Tensor& old, const Tensor& current) {
        requireShape(old, current.shape(), "the running statistics");
        return convert(add(scaled(convert(old, wide.dtype()), momentum), scaled(current, 1 - momentum)), old.dtype());
    };
    Values outputs{
        normalizeBatch(data, {stored.scale, stored.bias, mean, variance}, epsilonOf(op)).reshaped(op.input(0).shape()),
        running(stored.mean, mean), running(stored.variance, variance), convert(mean, data.dtype()),
        convert(variance, data.dtype())};
    outputs.resize(std::min(outputs.size(), op.outputCount()));
    return outputs;
}

Values batchNormalizationOp(const OpCall& op) {
    const Tensor& input = floatInput(op, 0);
    const bool perElement = op.version() < 9 && !flagAttribute(op, "spatial", true);
    const Tensor data = perElement || input.rank() == 1 ? flatten(input, 1) : input;
    const auto parameter = [&](std::size_t index) {
        return perElement ? reshape(op.input(index), {-1}) : op.input(index);
    };
    const BatchStatistics stored{parameter(1), parameter(2), parameter(3), parameter(4)};
    const bool training =
        op.version() >= 14 ? flagAttribute(op, "training_mode") : op.wantsOutput(1) && !flagAttribute(op, "is_test");
    if (training) {
        return trainBatchNormalization(op, data, stored);
    }
    return {normalizeBatch(data, stored, epsilonOf(op)).reshaped(input.shape())};
}

Values instanceNormalizationOp(const OpCall& op) {
    return {normalizeGroups(op.input(0), op.input(0).dim(1), op.input(1), op.input(2), epsilonOf(op))};
}

Values groupNormalizationOp(const OpCall& op) {
    const std::int64_t groups = intAttribute(op, "num_groups");
    const std::int64_t members = exactQuotient(op.input(0).dim(1), groups, "num_groups");
    // Version 18 has a scale and a bias for each group, where later ones have them for each channel.
    const auto parameter = [&](std::size_t index) {
        const Tensor& given = op.input(index);
        return op.version() < 21 ? reshape(tile(unsqueeze(given, {1}), {1, members}), {-1}) : given;
    };
    return {normalizeGroups(op.input(0), groups, parameter(1), parameter(2), epsilonOf(op))};
}

Normalized normalizeLayer(const OpCall& op, bool subtractMean) {
    const Tensor& data = op.input(0);
    return normalize(data, {.axes = axisRange(normalizeAxis(intAttribute(op, "axis", -1), data.rank()), data.rank()),
                            .epsilon = epsilonOf(op),
                            .subtractMean = subtractMean,
                            .scale = &op.input(1),
                            .bias = subtractMean ? op.optionalInput(2) : nullptr});
}

Value stashed(const OpCall& op, const Tensor& statistic) {
    return convert(statistic, typeAttribute(op, "stash_type", DType::F32));
}

Values layerNormalizationOp(const OpCall& op) {
    const Normalized out = normalizeLayer(op, true);
    return {out.result, stashed(op, out.mean), stashed(op, out.inverseDeviation)};
}

Values rmsNormalizationOp(const OpCall& op) {
    const Normalized out = normalizeLayer(op, false);
    return {convert(out.result, op.input(1).dtype()), stashed(op, out.inverseDeviation)};
}

Values meanVarianceNormalizationOp(const OpCall& op) {
    const auto axes = op.attribute<Shape>("axes", {0, 2, 3});
    return {normalize(op.input(0), {.axes = axes.empty() ? axisRange(0, op.input(0).rank()) : axes,
                                    .epsilon = realAttribute(op, "epsilon", 1e-9F),
                                    .epsilonPlace = EpsilonPlace::OutsideRoot})
                .result};
}

Values lpNormalizationOp(const OpCall& op) {
    const Tensor wide = widen(floatInput(op, 0));
    const Reduction kind = requireInRange(intAttribute(op, "p", 2), 1, 2, "p") == 1 ? Reduction::L1 : Reduction::L2;
    const Tensor norm = reduce(kind, wide, {intAttribute(op, "axis", -1)}, true);
    const Tensor zero = scalarLike(wide, 0);
    return {convert(select(compare(Comparison::Equal, norm, zero), zero, divide(wide, norm)), op.input(0).dtype())};
}

Values lrnOp(const OpCall& op) {
    return {normalizeLocalResponse(op.input(0), {.size = intAttribute(op, "size"),
                                                 .alpha = realAttribute(op, "alpha", 1e-4F),
                                                 .beta = realAttribute(op, "beta", 0.75F),
                                                 .bias = realAttribute(op, "bias", 1)})};
}

constexpr OpEntry table[] = {
    {.name = "BatchNormalization",
     .run = batchNormalizationOp,
     .reads = {5, "epsilon is_test<7 momentum spatial<9 training_mode", "spatial=1"}},
    {.name = "GroupNormalization",
     .since = 18,
     .run = groupNormalizationOp,
     .reads = {3, "epsilon num_groups", "stash_type"}},
    {.name = "Hardmax", .run = softmaxLike<hardmax>, .reads = {1, "axis"}},
    {.name = "InstanceNormalization", .run = instanceNormalizationOp, .reads = {3, "epsilon"}},
    {.name = "LRN", .run = lrnOp, .reads = {1, "alpha beta bias size"}},
    // ONNX Runtime's optimiser writes this into the default domain at any version, and the Simplified one too.
    {.name = "LayerNormalization", .run = layerNormalizationOp, .reads = {3, "axis epsilon stash_type"}},
    {.name = "LogSoftmax", .run = softmaxLike<logSoftmax>, .reads = {1, "axis"}},
    {.name = "LpNormalization", .run = lpNormalizationOp, .reads = {1, "axis p"}},
    {.name = "MeanVarianceNormalization", .since = 9, .run = meanVarianceNormalizationOp, .reads = {1, "axes epsilon"}},
    {.name = "RMSNormalization", .since = 23, .run = rmsNormalizationOp, .reads = {2, "axis epsilon stash_type"}},
    {.name = "SimplifiedLayerNormalization", .run = rmsNormalizationOp, .reads = {2, "axis epsilon stash_type"}},
    {.name = "Softmax", .run = softmaxLike<softmax>, .reads = {1, "axis"}},
};

}  // namespace

OpFamily normalizationOps() {
    return table;
}

}  // namespace graphstep::onnxops

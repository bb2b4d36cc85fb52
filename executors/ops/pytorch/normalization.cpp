#include "executors/kernels/normalization.h"

#include <algorithm>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

constexpr double usualEpsilon = 1e-5;

Tensor scoresOf(const Call& call) {
    const DType type = call.dtype("dtype", call.flag("half_to_float") ? DType::F32 : call.self().dtype());
    return withAnAxis(convert(call.self(), type));
}

template <Tensor (*Function)(const Tensor&, std::int64_t)>
Values overScores(const Call& call) {
    return {Function(scoresOf(call), call.axis("dim")).reshaped(call.self().shape())};
}

/// A line that is masked throughout gives zeros.
Values safeSoftmax(const Call& call) {
    const Tensor scores = scoresOf(call);
    const std::int64_t axis = call.axis("dim");
    const Tensor isMasked = isOfClass(FloatClass::NegativeInfinite, reduce(Reduction::Max, scores, {axis}, true));
    return {select(isMasked, scalarLike(scores, 0), softmax(scores, axis)).reshaped(call.self().shape())};
}

/// The statistics in the types that the file declares, which depend on the device.
Values withStatistics(const Call& call, const Tensor& result, const Tensor& mean, const Tensor& inverseDeviation) {
    Values results{result};
    for (const Tensor& statistic : {mean, inverseDeviation}) {
        const DType declared =
            call.op().wantsOutput(results.size()) ? call.op().declaredOutput(results.size()).dtype : DType::Unknown;
        results.emplace_back(isFloat(declared) ? convert(statistic, declared) : statistic);
    }
    return results;
}

Values normalizeLastAxes(const Call& call, double fallbackEpsilon, bool subtractsMean) {
    const Tensor x = call.self();
    const Shape extents = call.integers("normalized_shape");
    const std::int64_t first = x.rank() - requireInRange(std::ssize(extents), 1, x.rank(), "the normalised axes");
    requireShape(x, joined(subShape(x.shape(), 0, first), extents), "the input");
    const std::optional<Tensor> scale = call.optionalTensor("weight");
    const std::optional<Tensor> bias = call.optionalTensor("bias");
    const Normalized normalized = normalize(x, {.axes = axisRange(first, x.rank()),
                                                .epsilon = call.real("eps", fallbackEpsilon),
                                                .subtractMean = subtractsMean,
                                                .scale = orNull(scale),
                                                .bias = orNull(bias)});
    return withStatistics(call, normalized.result, normalized.mean, normalized.inverseDeviation);
}

Tensor channelVector(const Call& call, std::string_view name, double fallback) {
    return call.has(name) ? call.tensor(name) : Tensor::filled(DType::F32, {call.self().dim(1)}, fallback);
}

Values groupNorm(const Call& call) {
    const Tensor x = call.self();
    const std::int64_t groups = call.integer(call.has("group") ? "group" : "num_groups");
    const double epsilon = call.real("eps", usualEpsilon);
    const Tensor result =
        normalizeGroups(x, groups, channelVector(call, "weight", 1), channelVector(call, "bias", 0), epsilon);
    if (call.op().outputCount() == 1) {
        return {result};
    }
    const Shape shape{x.dim(0), groups};
    const Tensor grouped = x.reshaped(joined(shape, {elementCount(subShape(x.shape(), 1)) / groups}));
    const Normalized statistics = normalize(grouped, {.axes = {2}, .epsilon = epsilon});
    return withStatistics(call, result, statistics.mean.reshaped(shape), statistics.inverseDeviation.reshaped(shape));
}

/// What the running mean and variance become after a training step that takes its statistics over `axes`.
Values nextRunningStatistics(const Call& call, const Shape& axes) {
    const Tensor x = convert(call.self(), DType::F64);
    const Tensor mean = reduce(Reduction::Mean, x, axes, true);
    const double count = double(x.size()) / double(mean.size());
    const Tensor variance = scaled(reduce(Reduction::SumOfSquares, subtract(x, mean), axes, true), 1 / (count - 1));
    const double momentum = call.real("momentum");
    const auto moved = [&](std::string_view name, const Tensor& seen) {
        const Tensor old = call.tensor(name);
        const Tensor byChannel = reduce(Reduction::Mean, seen, {0}, false).reshaped(old.shape());
        return convert(add(scaled(convert(old, DType::F64), 1 - momentum), scaled(byChannel, momentum)), old.dtype());
    };
    return {moved("running_mean", mean), moved("running_var", variance)};
}

/// In training, the new running statistics are the last two outputs. The reader adds those where PyTorch writes them.
Values normalizeChannels(const Call& call, bool isTraining, bool spansBatch) {
    const Tensor x = call.self();
    const Tensor scale = channelVector(call, "weight", 1);
    const Tensor bias = channelVector(call, "bias", 0);
    const double epsilon = call.real("eps");
    if (!isTraining) {
        const BatchStatistics statistics{scale, bias, call.tensor("running_mean"), call.tensor("running_var")};
        const Tensor none = Tensor::zeros(x.dtype(), {0});
        Values results = withStatistics(call, normalizeBatch(x, statistics, epsilon), none, none);
        results.insert(results.end(), {statistics.mean, statistics.variance});
        return results;
    }
    requireRankAtLeast(x, 2, "the input");
    const Shape axes = joined(spansBatch ? Shape{0} : Shape(), axisRange(2, x.rank()));
    const Tensor scales = alongAxis(scale, 1, x.rank());
    const Tensor biases = alongAxis(bias, 1, x.rank());
    const Normalized normalized = normalize(x, {.axes = axes, .epsilon = epsilon, .scale = &scales, .bias = &biases});
    const Shape line{normalized.mean.size()};
    Values results = withStatistics(call, normalized.result, normalized.mean.reshaped(line),
                                    normalized.inverseDeviation.reshaped(line));
    if (call.has("running_mean") && call.op().outputCount() >= 3) {
        results.resize(call.op().outputCount() - 2);
        std::ranges::copy(nextRunningStatistics(call, axes), std::back_inserter(results));
    }
    return results;
}

Values weightNorm(const Call& call) {
    const Tensor direction = widen(call.tensor("v"));
    Shape axes = axisRange(0, direction.rank());
    if (const std::int64_t kept = call.integer("dim", 0); kept != -1) {
        std::erase(axes, normalizeAxis(kept, direction.rank()));
    }
    const Tensor factors =
        divide(convert(call.tensor("g"), direction.dtype()), reduce(Reduction::L2, direction, axes, true));
    return {convert(multiply(direction, factors), call.tensor("v").dtype())};
}

Values cosineSimilarity(const Call& call) {
    const DType type = call.floatFor(call.commonType({"x1", "x2"}));
    const Shape shape = broadcastShapes(call.tensor("x1").shape(), call.tensor("x2").shape());
    const Shape axes = shape.empty() ? Shape() : Shape{call.integer("dim", 1)};
    const auto unit = [&](std::string_view name) {
        const Tensor x = broadcastTo(widen(convert(call.tensor(name), type)), shape);
        return divide(x,
                      binary(Binary::Max, reduce(Reduction::L2, x, axes, true), scalarLike(x, call.real("eps", 1e-8))));
    };
    return {convert(reduce(Reduction::Sum, multiply(unit("x1"), unit("x2")), axes, false), type)};
}

// clang-format off
constexpr Overloads table[] = {
    {"softmax.int _softmax", "dim dtype half_to_float", overScores<softmax>},
    {"log_softmax.int _log_softmax", "dim dtype half_to_float", overScores<logSoftmax>},
    {"_safe_softmax", "dim dtype", safeSoftmax},
    {"layer_norm native_layer_norm", "normalized_shape weight bias eps cudnn_enable", [](const Call& call) { return normalizeLastAxes(call, usualEpsilon, true); }},
    {"rms_norm", "normalized_shape weight eps", [](const Call& call) { return normalizeLastAxes(call, epsilon(realType(call.self().dtype())), false); }},
    {"group_norm native_group_norm", "num_groups group weight bias eps N C HxW cudnn_enabled", groupNorm},
    {"batch_norm native_batch_norm _native_batch_norm_legit _native_batch_norm_legit.no_stats _native_batch_norm_legit_no_training _native_batch_norm_legit_functional",
     "weight bias running_mean running_var training momentum eps cudnn_enabled",
     [](const Call& call) { return normalizeChannels(call, call.flag("training"), true); }},
    {"instance_norm", "weight bias running_mean running_var use_input_stats momentum eps cudnn_enabled",
     [](const Call& call) { return normalizeChannels(call, call.flag("use_input_stats"), false); }},
    {"_weight_norm", "v g dim", weightNorm},
    {"cosine_similarity", "x1 x2 dim eps", cosineSimilarity},
};
// clang-format on

}  // namespace

OverloadTable normalizationOps() {
    return table;
}

}  // namespace graphstep::pytorchops

#include "executors/kernels/normalization.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Calls visit(row, source, target) for each run of `length` elements of a float32 tensor.
template <typename F>
Tensor mapRows(const Tensor& data, std::int64_t length, F visit) {
    Tensor result = Tensor::uninitialized(DType::F32, data.shape());
    const float* source = data.data<float>().data();
    float* target = result.mutableData<float>().data();
    parallelFor(length > 0 ? data.size() / length : 0, grainFor(length), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
            visit(row, source + row * length, target + row * length);
        }
    });
    return result;
}

Tensor belowPeak(const Tensor& wide, std::int64_t axis) {
    return subtract(wide, reduce(Reduction::Max, wide, {axis}, true));
}

// For float32 data whose last axes, from `first` on, are the reduced ones.
Normalized standardizeRows(const Tensor& data, std::int64_t first, const NormalizeOptions& options) {
    const std::int64_t length = elementCount(subShape(data.shape(), first));
    const Shape shape = joined(subShape(data.shape(), 0, first), Shape(data.rank() - first, 1));
    Normalized out{{}, Tensor::uninitialized(DType::F32, shape), Tensor::uninitialized(DType::F32, shape)};
    float* means = out.mean.mutableData<float>().data();
    float* inverses = out.inverseDeviation.mutableData<float>().data();
    const bool inside = options.epsilonPlace == EpsilonPlace::InsideRoot;
    out.result = mapRows(data, length, [&](std::int64_t row, const float* source, float* target) {
        const double mean = options.subtractMean ? hot::sum(source, length) / double(length) : 0;
        const double variance = hot::sumOfSquares(source, mean, length) / double(length);
        const double deviation = inside ? std::sqrt(variance + options.epsilon) : std::sqrt(variance) + options.epsilon;
        means[row] = float(mean);
        inverses[row] = float(1 / deviation);
        hot::rescale(source, means[row], inverses[row], 0, target, length);
    });
    return out;
}

Normalized standardize(const Tensor& data, const NormalizeOptions& options) {
    Shape axes = normalizeAxes(options.axes, data.rank());
    std::sort(axes.begin(), axes.end());
    const std::int64_t first = data.rank() - std::ssize(axes);
    if (data.dtype() == DType::F32 && data.size() > 0 && axes == axisRange(first, data.rank())) {
        return standardizeRows(data, first, options);
    }
    Tensor mean = reduce(Reduction::Mean, data, axes, true);
    mean = options.subtractMean ? mean : Tensor::zeros(mean.dtype(), mean.shape());
    const Tensor centred = subtract(data, mean);
    const Tensor variance = reduce(Reduction::Mean, multiply(centred, centred), axes, true);
    const Tensor epsilon = scalarLike(data, options.epsilon);
    const Tensor deviation = options.epsilonPlace == EpsilonPlace::InsideRoot
                                 ? unary(Unary::Sqrt, add(variance, epsilon))
                                 : add(unary(Unary::Sqrt, variance), epsilon);
    return {divide(centred, deviation), mean, unary(Unary::Reciprocal, deviation)};
}

Tensor applyParameter(Binary operation, const Tensor& wide, const Tensor* parameter, std::string_view role) {
    if (parameter == nullptr) {
        return wide;
    }
    requireFloat(*parameter, role);
    requireBroadcastsTo(*parameter, wide.shape(), role);
    return binary(operation, wide, convert(*parameter, wide.dtype()));
}

Tensor perChannel(const Tensor& data, const Tensor& vector, std::string_view role) {
    requireFloat(vector, role);
    requireShape(vector, {data.dim(1)}, role);
    return alongAxis(convert(vector, computeType(data.dtype())), 1, data.rank());
}

void requireChannels(const Tensor& data) {
    requireFloat(data, "the data");
    requireRankAtLeast(data, 2, "the data");
}

}  // namespace

Tensor softmax(const Tensor& data, std::int64_t axis) {
    requireFloat(data, "the data");
    if (data.dtype() == DType::F64) {
        const Tensor powers = unary(Unary::Exp, belowPeak(data, axis));
        return divide(powers, reduce(Reduction::Sum, powers, {axis}, true));
    }
    const std::int64_t length = data.dim(axis);
    const Tensor rows = mapRows(moveAxis(widen(data), axis, -1), length,
                                [&](std::int64_t, const float* x, float* y) { hot::softmax(x, y, length); });
    return convert(moveAxis(rows, -1, axis), data.dtype());
}

Tensor logSoftmax(const Tensor& data, std::int64_t axis) {
    requireFloat(data, "the data");
    const Tensor shifted = belowPeak(widen(data), axis);
    const Tensor logTotal = reduce(Reduction::LogSum, unary(Unary::Exp, shifted), {axis}, true);
    return convert(subtract(shifted, logTotal), data.dtype());
}

Normalized normalize(const Tensor& data, const NormalizeOptions& options) {
    requireFloat(data, "the data");
    Normalized out = standardize(widen(data), options);
    out.result = applyParameter(Binary::Multiply, out.result, options.scale, "the scale");
    out.result = convert(applyParameter(Binary::Add, out.result, options.bias, "the bias"), data.dtype());
    return out;
}

Tensor normalizeGroups(const Tensor& data, std::int64_t groups, const Tensor& scale, const Tensor& bias,
                       double epsilon) {
    requireChannels(data);
    const Shape view{data.dim(0), groups, exactQuotient(data.dim(1), groups, "the number of groups"),
                     splitAt(data.shape(), 1).inner};
    const Shape parameterView{groups, view[2], 1};
    const Tensor scales = perChannel(data, scale, "the scale").reshaped(parameterView);
    const Tensor biases = perChannel(data, bias, "the bias").reshaped(parameterView);
    return normalize(data.reshaped(view), {.axes = {2, 3}, .epsilon = epsilon, .scale = &scales, .bias = &biases})
        .result.reshaped(data.shape());
}

Tensor normalizeBatch(const Tensor& data, const BatchStatistics& statistics, double epsilon) {
    requireChannels(data);
    const Tensor wide = widen(data);
    const Tensor mean = perChannel(data, statistics.mean, "the mean");
    const Tensor bias = perChannel(data, statistics.bias, "the bias");
    const Tensor variance = add(perChannel(data, statistics.variance, "the variance"), scalarLike(wide, epsilon));
    const Tensor factor = divide(perChannel(data, statistics.scale, "the scale"), unary(Unary::Sqrt, variance));
    const AxisSplit split = splitAt(data.shape(), 1);
    if (wide.dtype() != DType::F32 || split.inner == 1) {
        return convert(add(multiply(subtract(wide, mean), factor), bias), data.dtype());
    }
    const std::span<const float> means = mean.data<float>();
    const std::span<const float> factors = factor.data<float>();
    const std::span<const float> biases = bias.data<float>();
    const Tensor result = mapRows(wide, split.inner, [&](std::int64_t plane, const float* source, float* target) {
        const std::int64_t channel = plane % split.extent;
        hot::rescale(source, means[channel], factors[channel], biases[channel], target, split.inner);
    });
    return convert(result, data.dtype());
}

Tensor normalizeLocalResponse(const Tensor& data, const LocalResponseOptions& options) {
    requireChannels(data);
    const std::int64_t size = requireInRange(options.size, 1, largestParameter, "the size");
    if (data.size() == 0) {
        return data;
    }
    const Tensor wide = widen(data);
    const Tensor squares = reshape(multiply(wide, wide), {data.dim(0), 1, data.dim(1), -1});
    const Tensor sums =
        sumPool(squares, {.kernel = {size, 1}, .padsBegin = {(size - 1) / 2, 0}, .padsEnd = {size / 2, 0}});
    const Tensor base = unary(Unary::Affine, sums.reshaped(data.shape()), options.alpha / double(size), options.bias);
    return convert(divide(wide, binary(Binary::Power, base, scalarLike(base, options.beta))), data.dtype());
}

}  // namespace graphstep::kernels

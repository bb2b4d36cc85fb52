#include "executors/kernels/convolution.h"

#include <algorithm>
#include <cmath>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/padded_plane.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Counts for one group. An item is one group of one image.
struct Groups {
    std::int64_t items;
    std::int64_t count;
    std::int64_t inputs;
    std::int64_t outputs;
};

struct Geometry {
    WindowAxes axes;
    Groups groups;
    Shape shape;

    // With one input channel to a group there is too little to multiply for a matrix product to pay.
    [[nodiscard]] bool isDepthwise() const { return groups.inputs == 1 && groups.outputs < 4; }
};

// `weights` is [channels, taps] and `bias` has an element for each channel.
void convolveDepthwise(const PaddedPlane& plane, const Tensor& data, float padding, std::span<const float> weights,
                       std::span<const float> bias, Tensor& result) {
    // A weight that is not finite would turn the padding's zeros into NaN, so then the padding is left out.
    std::vector<float> isInside;
    if (!std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); })) {
        const Tensor ones = Tensor::of({plane.inputs}, std::vector<float>(plane.inputs, 1));
        isInside = toVector<float>(plane.layOut(ones, Tensor::scalar(0.0F)));
    }
    foldPlanes(plane, data, padding, result,
               [&](std::int64_t output, const float* padded, hot::Taps taps, float* sums, std::int64_t count) {
                   const std::int64_t channel = output % std::ssize(bias);
                   const float* own = &weights[channel * taps.count];
                   if (isInside.empty()) {
                       return hot::sumTaps(padded, taps, own, bias[channel], sums, count);
                   }
                   std::fill_n(sums, count, bias[channel]);
                   for (std::int64_t tap = 0; tap < taps.count; ++tap) {
                       for (std::int64_t i = 0, at = taps.offsets[tap]; i < count; ++i, ++at) {
                           sums[i] += isInside[at] != 0 ? padded[at] * own[tap] : 0;
                       }
                   }
               });
}

// Each item is a product of its weights with what each tap reads in each window, which is never written out.
// `multiply` takes the tile's first output channel, and then the arguments of hot::multiply().
template <typename T, typename Sum, typename F>
void convolveTiled(const PaddedPlane& plane, const Groups& groups, std::span<const T> padded, hot::Matrix<T> weights,
                   const Sum* bias, Sum* result, F multiply) {
    std::vector<std::int64_t> rows;
    rows.reserve(groups.inputs * plane.taps.size());
    for (std::int64_t channel = 0; channel < groups.inputs; ++channel) {
        for (const std::int64_t tap : plane.taps) {
            rows.push_back(channel * plane.size + tap);
        }
    }
    forEachTile(groups.items, {groups.outputs, plane.windows, std::ssize(rows)}, [&](const Tile& tile) {
        std::int64_t columns[widestTile];
        plane.listWindows(tile.columns, columns);
        const std::int64_t channel = tile.item % groups.count * groups.outputs + tile.rows.begin;
        Sum* sums = result + (tile.item * groups.outputs + tile.rows.begin) * plane.windows + tile.columns.begin;
        multiply(channel, hot::GemmSize{tile.rows.size(), tile.columns.size(), std::ssize(rows)},
                 hot::Matrix<T>{weights.data + channel * weights.stride, weights.stride},
                 hot::Scattered<T>{&padded[tile.item * groups.inputs * plane.size], padded.data() + padded.size(),
                                   rows.data(), columns},
                 hot::Sums<Sum>{sums, plane.windows, bias + channel});
    });
}

// Adds what each tap gives in each window, [taps, windows], to the elements of one channel that it reads there.
template <typename T>
void foldInto(const PaddedPlane& plane, const T* columns, T* image) {
    std::vector<T> padded(plane.size);
    for (const std::int64_t tap : plane.taps) {
        for (const hot::Copy run : plane.windowRuns) {
            T* sums = &padded[tap + run.from];
            std::transform(sums, sums + run.count, columns + run.to, sums, std::plus());
        }
        columns += plane.windows;
    }
    for (const hot::Copy run : plane.filling) {
        for (std::int64_t i = 0; i < run.count; ++i) {
            image[run.from + i * plane.step] += padded[run.to + i];
        }
    }
}

template <typename T>
void spreadTiled(const PaddedPlane& plane, const Groups& groups, const T* data, const T* weights, const T* bias,
                 T* result) {
    const std::int64_t taps = std::ssize(plane.taps);
    const std::int64_t height = std::min(groups.outputs, ceilDivide(64, taps));
    const std::int64_t down = ceilDivide(groups.outputs, height);
    const std::int64_t stride = groups.outputs * taps;
    const auto body = [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t task = begin; task < end; ++task) {
            const std::int64_t item = task / down;
            const std::int64_t group = item % groups.count;
            const std::int64_t row = task % down * height;
            const std::int64_t rows = std::min(height, groups.outputs - row);
            Tensor scratch = Tensor::uninitialized(dtypeOf<T>(), {rows, taps, plane.windows});
            T* columns = scratch.mutableData<T>().data();
            hot::multiply({rows * taps, plane.windows, groups.inputs},
                          hot::Matrix<T>{weights + group * groups.inputs * stride + row * taps, stride, true},
                          hot::Matrix<T>{data + item * groups.inputs * plane.windows, plane.windows},
                          hot::Sums<T>{columns, plane.windows});
            for (std::int64_t i = 0; i < rows; ++i) {
                T* image = result + (item * groups.outputs + row + i) * plane.inputs;
                std::fill_n(image, plane.inputs, bias[group * groups.outputs + row + i]);
                foldInto(plane, columns + i * taps * plane.windows, image);
            }
        }
    };
    parallelFor(groups.items * down, grainFor(height * taps * plane.windows), body);
}

Window withKernelOf(const Tensor& data, const Tensor& weights, Window window) {
    requireRankAtLeast(data, 3, "the data");
    requireRank(weights, data.rank(), "the weights");
    const Shape kernel = subShape(weights.shape(), 2);
    if (!window.kernel.empty() && window.kernel != kernel) {
        fail(ErrorKind::InvalidValue, "the kernel shape must be {}, as in the weights {}; found {}", describe(kernel),
             describe(weights), describe(window.kernel));
    }
    window.kernel = kernel;
    return window;
}

Geometry geometryOf(const Tensor& data, const Tensor& weights, const ConvolutionOptions& options) {
    const WindowAxes axes = resolveWindow(withKernelOf(data, weights, options.window), subShape(data.shape(), 2));
    const std::int64_t outputs = exactQuotient(weights.dim(0), options.groups, "the number of groups");
    if (checkedMultiply(weights.dim(1), options.groups) != data.dim(1)) {
        fail(ErrorKind::InvalidValue, "weights {} in {} group(s) need {} input channels; found {}", describe(weights),
             options.groups, weights.dim(1) * options.groups, describe(data));
    }
    return {axes,
            {checkedMultiply(data.dim(0), options.groups), options.groups, weights.dim(1), outputs},
            joined({data.dim(0), weights.dim(0)}, extentsOf(axes, &WindowAxis::output))};
}

// Brings the operands to a float type, has `compute` fill the result, and rounds that.
template <typename F>
Tensor inFloats(const Tensor& data, const Tensor& weights, const Tensor* bias, const Shape& shape, F compute) {
    requireSameType(data, weights);
    if (bias != nullptr) {
        requireSameType(data, *bias);
        requireShape(*bias, {shape[1]}, "the bias");
    }
    const auto biased = [&](const Tensor& sums) {
        return bias != nullptr ? add(sums, alongAxis(*bias, 1, sums.rank())) : sums;
    };
    DType type = computeType(data.dtype());
    if (data.size() == 0 || weights.size() == 0 || elementCount(shape) == 0) {
        return biased(Tensor::zeros(data.dtype(), shape));
    }
    const bool integers = isInteger(type);
    type = integers ? exactProductType(data, weights, weights.size() / shape[1]) : type;
    if (type == DType::Unknown) {
        fail(ErrorKind::Unsupported, "the sums of an integer convolution must stay below 2^53");
    }
    Tensor result = Tensor::uninitialized(type, shape);
    const Tensor offsets = bias != nullptr && !integers ? convert(*bias, type) : Tensor::zeros(type, {shape[1]});
    withRealType(type, [&](auto zero) { compute(zero, convert(data, type), convert(weights, type), offsets, result); });
    return integers ? biased(convert(result, data.dtype())) : convert(result, data.dtype());
}

// Float32 holds these sums exactly, and its loops are the quick ones.
void convolveBytesDepthwise(const PaddedPlane& plane, const Tensor& data, std::int32_t zero, const Factor& weights,
                            std::span<const std::int32_t> bias, Tensor& result) {
    const std::vector<float> centred = toVector<float>(weights.centred());
    std::vector<float> starts(bias.size());
    for (std::size_t i = 0; i < centred.size(); ++i) {
        starts[i / plane.taps.size()] -= centred[i] * float(zero);
    }
    convolveDepthwise(plane, data, float(zero), centred, starts, result);
    if (std::ranges::count(bias, 0) < std::ssize(bias)) {
        parallelFor(result.size() / plane.windows, grainFor(plane.windows), [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t output = begin; output < end; ++output) {
                const std::uint32_t offset = bias[output % std::ssize(bias)];
                for (std::uint32_t& sum :
                     result.mutableData<std::uint32_t>().subspan(output * plane.windows, plane.windows)) {
                    sum += offset;
                }
            }
        });
    }
}

}  // namespace

Tensor convolve(const Tensor& data, const Tensor& weights, const Tensor* bias, const ConvolutionOptions& options) {
    const Geometry geometry = geometryOf(data, weights, options);
    const auto compute = [&]<typename T>(T zero, const Tensor& x, const Tensor& w, const Tensor& b, Tensor& result) {
        const PaddedPlane plane(geometry.axes);
        if (std::is_same_v<T, float> && geometry.isDepthwise()) {
            return convolveDepthwise(plane, x, 0, w.data<float>(), b.data<float>(), result);
        }
        const Tensor padded = plane.layOut(x, Tensor::scalar(zero));
        convolveTiled(plane, geometry.groups, padded.data<T>(), {w.data<T>().data(), w.size() / w.dim(0)},
                      b.data<T>().data(), result.mutableData<T>().data(),
                      [](std::int64_t, auto... parts) { hot::multiply(parts...); });
    };
    return inFloats(data, weights, bias, geometry.shape, compute);
}

Tensor convolve(const Factor& data, const Factor& weights, const Tensor* bias, const ConvolutionOptions& options) {
    const Geometry geometry = geometryOf(data.values, weights.values, options);
    auto ofData = ByteFactor::of(data, 0);
    const auto ofWeights = ByteFactor::of(weights, 0);
    if (!ofData || !ofWeights || (data.zeroPoint && data.zeroPoint->size() > 1)) {
        return convolve(data.centred(), weights.centred(), bias, options);
    }
    const Tensor offsets = bias != nullptr ? *bias : Tensor::zeros(DType::I32, {geometry.shape[1]});
    requireType(offsets, DType::I32, "the bias");
    requireShape(offsets, {geometry.shape[1]}, "the bias");
    Tensor result = Tensor::uninitialized(DType::I32, geometry.shape);
    const PaddedPlane plane(geometry.axes);
    const std::int32_t zero = ofData->zeros[0];
    constexpr std::size_t mostExactTaps = (1 << 24) / (2 * 255 * 255);
    if (geometry.isDepthwise() && plane.taps.size() <= mostExactTaps) {
        convolveBytesDepthwise(plane, data.values, zero, weights, offsets.data<std::int32_t>(), result);
        return result;
    }
    ofData->zeros.assign(widestTile, zero);
    const Tensor padded = plane.layOut(data.values, scalarLike(data.values, zero));
    const Tensor words = inWholeWords(weights.values, weights.values.size() / geometry.shape[1]);
    convolveTiled(plane, geometry.groups, padded.data<std::uint8_t>(),
                  {words.data<std::uint8_t>().data(), words.dim(1)}, offsets.data<std::int32_t>().data(),
                  result.mutableData<std::int32_t>().data(), [&](std::int64_t channel, auto... parts) {
                      hot::multiply(parts..., ofWeights->codingFrom(channel), ofData->codingFrom(0));
                  });
    return result;
}

Tensor convolveTransposed(const Tensor& data, const Tensor& weights, const Tensor* bias,
                          const TransposedConvolutionOptions& options) {
    const WindowAxes axes =
        resolveTransposedWindow(withKernelOf(data, weights, options.window), subShape(data.shape(), 2),
                                options.outputPadding, options.outputExtents);
    if (weights.dim(0) != data.dim(1)) {
        fail(ErrorKind::InvalidValue, "weights {} need {} input channels; found {}", describe(weights), weights.dim(0),
             describe(data));
    }
    const Groups groups{checkedMultiply(data.dim(0), options.groups), options.groups,
                        exactQuotient(data.dim(1), options.groups, "the number of groups"), weights.dim(1)};
    const Shape shape =
        joined({data.dim(0), checkedMultiply(groups.outputs, groups.count)}, extentsOf(axes, &WindowAxis::input));
    return inFloats(data, weights, bias, shape,
                    [&]<typename T>(T, const Tensor& x, const Tensor& w, const Tensor& b, Tensor& result) {
                        spreadTiled(PaddedPlane(axes), groups, x.data<T>().data(), w.data<T>().data(),
                                    b.data<T>().data(), result.mutableData<T>().data());
                    });
}

Tensor columnsToImage(const Tensor& columns, const Shape& imageExtents, const Window& window) {
    requireRank(columns, 3, "the columns");
    requireInRange(std::ssize(imageExtents), 1, 30, "the rank of the image");
    const WindowAxes axes = resolveWindow(window, imageExtents);
    const std::int64_t channels = exactQuotient(columns.dim(1), elementCount(window.kernel), "the size of a block");
    requireShape(columns, {columns.dim(0), columns.dim(1), elementCount(extentsOf(axes, &WindowAxis::output))},
                 "the columns");
    const Tensor source = convert(columns, realType(columns.dtype()));
    Tensor result = Tensor::zeros(source.dtype(), joined({columns.dim(0), channels}, imageExtents));
    if (columns.size() > 0 && result.size() > 0) {
        const PaddedPlane map(axes);
        withRealType(source.dtype(), [&]<typename T>(T) {
            for (std::int64_t plane = 0; plane < columns.dim(0) * channels; ++plane) {
                foldInto(map, &source.data<T>()[plane * map.taps.size() * map.windows],
                         &result.mutableData<T>()[plane * map.inputs]);
            }
        });
    }
    return convert(result, columns.dtype());
}

}  // namespace graphstep::kernels

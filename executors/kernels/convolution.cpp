#include "executors/kernels/convolution.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/gemm.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Which input elements each tap of the kernel reads, within one channel. A row runs along the last spatial axis.
class TapMap {
public:
    explicit TapMap(const WindowAxes& axes)
        : inputs(elementCount(extentsOf(axes, &WindowAxis::input))),
          windows(elementCount(extentsOf(axes, &WindowAxis::output))),
          taps(elementCount(extentsOf(axes, &WindowAxis::kernel))),
          last(axes.back()),
          windowRows_(windows / last.output) {
        Tensor table = Tensor::uninitialized(DType::I64, {taps / last.kernel, windowRows_});
        const WindowAxes leading(axes.begin(), axes.end() - 1);
        const Shape kernel = extentsOf(leading, &WindowAxis::kernel);
        const Shape output = extentsOf(leading, &WindowAxis::output);
        Shape tap(leading.size());
        Shape window(leading.size());
        for (std::int64_t& row : table.mutableData<std::int64_t>()) {
            row = 0;
            for (std::size_t i = 0; i < leading.size() && row >= 0; ++i) {
                const std::int64_t source = leading[i].source(window[i], tap[i]);
                row = source >= 0 && source < leading[i].input ? row * leading[i].input + source : -1;
            }
            if (!advance(window, output)) {
                advance(tap, kernel);
            }
        }
        sourceRows_ = table;
        for (std::int64_t column = 0; column < last.kernel; ++column) {
            inside_.push_back(last.windowsInside(column));
        }
    }

    // Calls visit(window, source, count) for each stretch of `range` in which the tap reads the input proper.
    // Within a stretch, sources are last.stride apart.
    template <typename F>
    void forEachStretch(std::int64_t tap, Interval range, F visit) const {
        const std::int64_t column = tap % last.kernel;
        const Interval inside = inside_[column];
        const std::int64_t* rows =
            reinterpret_cast<const std::int64_t*>(sourceRows_.bytes()) + tap / last.kernel * windowRows_;
        for (std::int64_t row = range.begin / last.output, start = row * last.output; start < range.end;
             ++row, start += last.output) {
            const std::int64_t begin = std::max(start + inside.begin, range.begin);
            const std::int64_t end = std::min(start + inside.end, range.end);
            if (rows[row] >= 0 && begin < end) {
                visit(begin, rows[row] * last.input + last.source(begin - start, column), end - begin);
            }
        }
    }

    const std::int64_t inputs;
    const std::int64_t windows;
    const std::int64_t taps;
    const WindowAxis last;

private:
    std::int64_t windowRows_;
    Tensor sourceRows_;  ///< [tap rows, window rows]; -1 in the padding.
    std::vector<Interval> inside_;
};

// Counts for one group. An item is one group of one image.
struct Groups {
    std::int64_t items;
    std::int64_t count;
    std::int64_t inputs;
    std::int64_t outputs;
};

template <typename T>
struct Operands {
    const T* data;
    const T* weights;
    const T* bias;
    T* result;
};

// With one input channel to a group there is too little to multiply for a matrix product to pay.
template <typename T>
void convolveDepthwise(const TapMap& map, const Groups& groups, Operands<T> at) {
    const std::int64_t channels = groups.count * groups.outputs;
    const std::int64_t step = map.last.stride;
    const auto body = [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t plane = begin; plane < end; ++plane) {
            const T* input = at.data + plane / groups.outputs * map.inputs;
            T* output = at.result + plane * map.windows;
            std::fill_n(output, map.windows, at.bias[plane % channels]);
            for (std::int64_t tap = 0; tap < map.taps; ++tap) {
                const T weight = at.weights[plane % channels * map.taps + tap];
                map.forEachStretch(tap, {0, map.windows}, [&](std::int64_t to, std::int64_t from, std::int64_t count) {
                    if constexpr (std::is_same_v<T, float>) {
                        hot::addScaled(input + from, step, weight, output + to, count);
                    } else {
                        for (std::int64_t i = 0; i < count; ++i) {
                            output[to + i] += weight * input[from + i * step];
                        }
                    }
                });
            }
        }
    };
    parallelFor(groups.items * groups.outputs, grainFor(map.windows * map.taps), body);
}

// Writes [channels * taps, range.size()]: what each tap reads in each window of the range.
template <typename T>
void unfold(const TapMap& map, const T* input, std::int64_t channels, Interval range, T* columns) {
    struct Stretch {
        std::int64_t to;
        std::int64_t from;
        std::int64_t count;
    };
    std::vector<Stretch> stretches;
    for (std::int64_t tap = 0; tap < map.taps; ++tap) {
        map.forEachStretch(tap, range, [&](std::int64_t to, std::int64_t from, std::int64_t count) {
            stretches.push_back({tap * range.size() + to - range.begin, from, count});
        });
    }
    const std::int64_t step = map.last.stride;
    const std::int64_t perChannel = map.taps * range.size();
    for (std::int64_t channel = 0; channel < channels; ++channel, input += map.inputs, columns += perChannel) {
        std::fill_n(columns, perChannel, T{});
        for (const Stretch stretch : stretches) {
            if (step == 1) {
                std::copy_n(input + stretch.from, stretch.count, columns + stretch.to);
                continue;
            }
            for (std::int64_t i = 0; i < stretch.count; ++i) {
                columns[stretch.to + i] = input[stretch.from + i * step];
            }
        }
    }
}

// The reverse of unfold() for one channel and every window, adding where windows overlap.
template <typename T>
void foldInto(const TapMap& map, const T* columns, T* image) {
    const std::int64_t step = map.last.stride;
    for (std::int64_t tap = 0; tap < map.taps; ++tap, columns += map.windows) {
        map.forEachStretch(tap, {0, map.windows}, [&](std::int64_t from, std::int64_t to, std::int64_t count) {
            for (std::int64_t i = 0; i < count; ++i) {
                image[to + i * step] += columns[from + i];
            }
        });
    }
}

template <typename T>
void convolveTiled(const TapMap& map, const Groups& groups, Operands<T> at, bool pointwise) {
    const std::int64_t depth = groups.inputs * map.taps;
    // Tiles are whole multiples of Eigen's register block. Output channels are shared out only when there are few
    // tiles of windows, since each share unfolds the input again.
    const std::int64_t wanted = std::clamp<std::int64_t>(131072 / depth, 192, 1536);
    const std::int64_t tiles = std::max<std::int64_t>(1, (map.windows + wanted / 2) / wanted);
    const std::int64_t width = ceilDivide(ceilDivide(map.windows, tiles), 24) * 24;
    const std::int64_t across = ceilDivide(map.windows, width);
    const std::int64_t height = across * groups.items >= 4 ? groups.outputs
                                : pointwise                ? 64
                                                           : std::max<std::int64_t>(64, ceilDivide(groups.outputs, 2));
    const std::int64_t down = ceilDivide(groups.outputs, height);
    const auto body = [&](std::int64_t begin, std::int64_t end) {
        Tensor scratch = Tensor::uninitialized(dtypeOf<T>(), {pointwise ? 0 : depth, std::min(width, map.windows)});
        for (std::int64_t task = begin; task < end; ++task) {
            const std::int64_t item = task / (down * across);
            const std::int64_t row = task % down * height;
            const std::int64_t first = task / down % across * width;
            const Interval range{first, std::min(first + width, map.windows)};
            const T* input = at.data + item * groups.inputs * map.inputs;
            hot::Matrix<T> columns{scratch.data<T>().data(), range.size()};
            if (pointwise) {
                columns = {input + first, map.inputs};
            } else {
                unfold(map, input, groups.inputs, range, scratch.mutableData<T>().data());
            }
            const std::int64_t channel = item % groups.count * groups.outputs + row;
            const std::int64_t rows = std::min(height, groups.outputs - row);
            T* output = at.result + (item * groups.outputs + row) * map.windows + first;
            for (std::int64_t i = 0; i < rows; ++i) {
                std::fill_n(output + i * map.windows, range.size(), at.bias[channel + i]);
            }
            hot::addProduct({rows, range.size(), depth}, {at.weights + channel * depth, depth}, columns, output,
                            map.windows);
        }
    };
    parallelFor(groups.items * down * across, grainFor(std::min(height, groups.outputs) * width * depth / 8), body);
}

template <typename T>
void spreadTiled(const TapMap& map, const Groups& groups, Operands<T> at) {
    const std::int64_t height = std::min(groups.outputs, ceilDivide(64, map.taps));
    const std::int64_t down = ceilDivide(groups.outputs, height);
    const std::int64_t stride = groups.outputs * map.taps;
    const auto body = [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t task = begin; task < end; ++task) {
            const std::int64_t item = task / down;
            const std::int64_t group = item % groups.count;
            const std::int64_t row = task % down * height;
            const std::int64_t rows = std::min(height, groups.outputs - row);
            Tensor scratch = Tensor::zeros(dtypeOf<T>(), {rows, map.taps, map.windows});
            T* columns = scratch.mutableData<T>().data();
            hot::addProduct({rows * map.taps, map.windows, groups.inputs},
                            {at.weights + group * groups.inputs * stride + row * map.taps, stride, true},
                            {at.data + item * groups.inputs * map.windows, map.windows}, columns, map.windows);
            for (std::int64_t i = 0; i < rows; ++i) {
                T* image = at.result + (item * groups.outputs + row + i) * map.inputs;
                std::fill_n(image, map.inputs, at.bias[group * groups.outputs + row + i]);
                foldInto(map, columns + i * map.taps * map.windows, image);
            }
        }
    };
    parallelFor(groups.items * down, grainFor(height * map.taps * map.windows), body);
}

Window withKernelOf(const Tensor& data, const Tensor& weights, Window window) {
    requireSameType(data, weights);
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

// Brings the operands to a float type, has `compute` fill the result, and rounds that.
template <typename F>
Tensor inFloats(const Tensor& data, const Tensor& weights, const Tensor* bias, const Shape& shape, F compute) {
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
    const Tensor x = convert(data, type);
    const Tensor w = convert(weights, type);
    const Tensor b = bias != nullptr && !integers ? convert(*bias, type) : Tensor::zeros(type, {shape[1]});
    withRealType(type, [&]<typename T>(T) {
        compute(
            Operands<T>{x.data<T>().data(), w.data<T>().data(), b.data<T>().data(), result.mutableData<T>().data()});
    });
    return integers ? biased(convert(result, data.dtype())) : convert(result, data.dtype());
}

}  // namespace

Tensor convolve(const Tensor& data, const Tensor& weights, const Tensor* bias, const ConvolutionOptions& options) {
    const WindowAxes axes = resolveWindow(withKernelOf(data, weights, options.window), subShape(data.shape(), 2));
    const std::int64_t outputs = exactQuotient(weights.dim(0), options.groups, "the number of groups");
    if (checkedMultiply(weights.dim(1), options.groups) != data.dim(1)) {
        fail(ErrorKind::InvalidValue, "weights {} in {} group(s) need {} input channels; found {}", describe(weights),
             options.groups, weights.dim(1) * options.groups, describe(data));
    }
    const Groups groups{checkedMultiply(data.dim(0), options.groups), options.groups, weights.dim(1), outputs};
    const bool pointwise = std::all_of(axes.begin(), axes.end(), [](const WindowAxis& axis) {
        return axis.kernel == 1 && axis.stride == 1 && axis.padBegin == 0 && axis.padEnd == 0;
    });
    const Shape shape = joined({data.dim(0), weights.dim(0)}, extentsOf(axes, &WindowAxis::output));
    return inFloats(data, weights, bias, shape, [&](auto operands) {
        if (groups.inputs == 1 && groups.outputs < 4) {
            convolveDepthwise(TapMap(axes), groups, operands);
        } else {
            convolveTiled(TapMap(axes), groups, operands, pointwise);
        }
    });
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
    return inFloats(data, weights, bias, shape, [&](auto operands) { spreadTiled(TapMap(axes), groups, operands); });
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
        const TapMap map(axes);
        withRealType(source.dtype(), [&]<typename T>(T) {
            for (std::int64_t plane = 0; plane < columns.dim(0) * channels; ++plane) {
                foldInto(map, &source.data<T>()[plane * map.taps * map.windows],
                         &result.mutableData<T>()[plane * map.inputs]);
            }
        });
    }
    return convert(result, columns.dtype());
}

}  // namespace graphstep::kernels

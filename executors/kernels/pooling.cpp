#include "executors/kernels/pooling.h"

#include <limits>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/padded_plane.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Sums and maxima over boxes separate, so pooling goes one axis at a time.

// The input elements that one output covers on one axis.
struct Cover {
    std::int64_t first;
    std::int64_t count;
    std::int64_t step;
    std::int64_t countWithPadding;
};
using Covers = std::vector<std::vector<Cover>>;

// Bounds the table of covers, which is built before the result.
constexpr std::int64_t longestAxis = 1 << 26;

Covers slidingCovers(const Tensor& data, const Window& window) {
    requireRankAtLeast(data, 3, "the data");
    const WindowAxes axes = resolveWindow(window, subShape(data.shape(), 2));
    requireAllocatable(data.dtype(), joined(subShape(data.shape(), 0, 2), extentsOf(axes, &WindowAxis::output)));
    Covers covers;
    for (const WindowAxis& axis : axes) {
        requireInRange(axis.output, 0, longestAxis, "a pooled extent");
        std::vector<Cover>& list = covers.emplace_back();
        for (std::int64_t i = 0; i < axis.output; ++i) {
            const Interval taps = axis.tapsInside(i);
            const std::int64_t padded = ceilDivide(axis.input + axis.padEnd - axis.source(i, 0), axis.dilation);
            list.push_back({axis.source(i, taps.begin), taps.size(), axis.dilation, std::min(padded, axis.kernel)});
        }
    }
    return covers;
}

Covers adaptiveCovers(const Tensor& data, const Shape& outputExtents) {
    requireRankAtLeast(data, 3, "the data");
    requireLength(outputExtents.size(), data.rank() - 2, "the output size");
    Covers covers;
    for (const std::int64_t output : outputExtents) {
        const std::int64_t input = requireInRange(data.dim(2 + std::ssize(covers)), 1, largestParameter, "an extent");
        requireInRange(output, 1, longestAxis, "the output size");
        std::vector<Cover>& list = covers.emplace_back();
        for (std::int64_t i = 0; i < output; ++i) {
            const std::int64_t first = i * input / output;
            const std::int64_t count = ceilDivide((i + 1) * input, output) - first;
            list.push_back({first, count, 1, count});
        }
    }
    return covers;
}

// Calls visit(target, source, step, count, width) for each output slice: `width` elements from `target` on are to
// pool `count` such slices that lie `step` apart from `source` on.
template <typename F>
void forEachCover(const AxisSplit& split, const std::vector<Cover>& covers, F visit) {
    const std::int64_t cost = std::max(split.extent, std::ssize(covers)) * split.inner;
    parallelFor(split.outer, grainFor(cost), [&](std::int64_t begin, std::int64_t end) {
        std::int64_t target = begin * std::ssize(covers) * split.inner;
        for (std::int64_t outer = begin; outer < end; ++outer) {
            for (const Cover& cover : covers) {
                const std::int64_t first = cover.count > 0 ? cover.first : 0;
                visit(target, (outer * split.extent + first) * split.inner, cover.step * split.inner, cover.count,
                      split.inner);
                target += split.inner;
            }
        }
    });
}

Tensor pooledLike(const Tensor& data, std::int64_t axis, const std::vector<Cover>& covers) {
    Shape shape = data.shape();
    shape[axis] = std::ssize(covers);
    return Tensor::uninitialized(data.dtype(), shape);
}

template <typename T, bool Maximum>
Tensor poolAxis(const Tensor& data, std::int64_t axis, const std::vector<Cover>& covers, T identity) {
    Tensor result = pooledLike(data, axis, covers);
    if (result.size() == 0) {
        return result;
    }
    const T* in = data.data<T>().data();
    T* out = result.mutableData<T>().data();
    const auto visit = [=](std::int64_t target, std::int64_t source, std::int64_t step, std::int64_t count,
                           std::int64_t width) {
        if constexpr (std::is_same_v<T, float>) {
            if (width >= 8) {
                std::fill_n(out + target, width, identity);
                for (std::int64_t k = 0; k < count; ++k) {
                    hot::combine(Maximum ? hot::Arithmetic::Max : hot::Arithmetic::Add, {out + target, false},
                                 {in + source + k * step, false}, out + target, width);
                }
                return;
            }
        }
        for (std::int64_t i = 0; i < width; ++i) {
            T value = identity;
            for (std::int64_t k = 0; k < count; ++k) {
                const T next = in[source + k * step + i];
                value = !Maximum ? sumOf(value, next) : isNan(next) ? next : std::max(value, next);
            }
            out[target + i] = value;
        }
    };
    forEachCover(splitAt(data.shape(), axis), covers, visit);
    return result;
}

template <typename T>
T lowestOf(DType type) {
    if constexpr (std::is_floating_point_v<T>) {
        return -std::numeric_limits<T>::infinity();
    } else {
        return type == DType::Bool ? 0 : T(lowestInteger(type));
    }
}

// The result is in the compute type.
Tensor pool(const Tensor& data, const Covers& covers, bool maximum) {
    Tensor result = widen(data);
    withComputeType(data.dtype(), [&]<typename T>(T) {
        for (std::int64_t i = 0; i < std::ssize(covers); ++i) {
            result = maximum ? poolAxis<T, true>(result, i + 2, covers[i], lowestOf<T>(data.dtype()))
                             : poolAxis<T, false>(result, i + 2, covers[i], 0);
        }
    });
    return result;
}

Tensor average(const Tensor& data, const Covers& covers, PaddingInAverage padding) {
    const DType real = realType(data.dtype());
    const Tensor sums = pool(convert(data, real), covers, false);
    Tensor divisors = Tensor::filled(real, {}, 1);
    for (std::int64_t i = 0; i < std::ssize(covers) && sums.size() > 0; ++i) {
        Shape counts;
        for (const Cover& cover : covers[i]) {
            const std::int64_t count = padding == PaddingInAverage::Included ? cover.countWithPadding : cover.count;
            counts.push_back(std::max<std::int64_t>(1, count));
        }
        divisors = multiply(divisors, alongAxis(convert(Tensor::vector(counts), real), i + 2, data.rank()));
    }
    const Tensor means = divide(sums, divisors);
    return convert(isFloat(data.dtype()) ? means : unary(Unary::RoundHalfEven, means), data.dtype());
}

}  // namespace

Tensor maxPool(const Tensor& data, const Window& window) {
    const Covers covers = slidingCovers(data, window);
    const bool isByte = isByteInteger(data.dtype());
    const bool isSmall = std::ranges::all_of(window.kernel, [](std::int64_t extent) { return extent <= 5; });
    if (!(isByte || (isFloat(data.dtype()) && realType(data.dtype()) == DType::F32)) || !isSmall || data.rank() > 5 ||
        data.size() == 0) {
        return convert(pool(data, covers, true), data.dtype());
    }
    // A small window is quicker whole than axis by axis.
    const WindowAxes axes = resolveWindow(window, subShape(data.shape(), 2));
    Tensor result =
        Tensor::uninitialized(data.dtype(), joined(subShape(data.shape(), 0, 2), extentsOf(axes, &WindowAxis::output)));
    foldPlanes(PaddedPlane(axes), data, isByte ? float(lowestInteger(data.dtype())) : lowestOf<float>(data.dtype()),
               result, [](std::int64_t, auto... arguments) { hot::largestOfTaps(arguments...); });
    return result;
}

Tensor maxPoolIndices(const Tensor& data, const Window& window) {
    const Covers covers = slidingCovers(data, window);
    const std::vector<double> values = toVector<double>(data);
    Tensor winners = Tensor::of(data.shape(), axisRange(0, data.size()));
    // Going from the last axis to the first keeps the first of equals in row-major order.
    for (std::int64_t i = std::ssize(covers); i-- > 0;) {
        Tensor next = pooledLike(winners, i + 2, covers[i]);
        const std::int64_t* in = winners.data<std::int64_t>().data();
        std::int64_t* out = next.mutableData<std::int64_t>().data();
        const auto beats = [&](std::int64_t a, std::int64_t b) {
            return a >= 0 && (b < 0 || values[a] > values[b] || (isNan(values[a]) && !isNan(values[b])));
        };
        const auto visit = [&](std::int64_t target, std::int64_t source, std::int64_t step, std::int64_t count,
                               std::int64_t width) {
            for (std::int64_t column = 0; column < width; ++column) {
                std::int64_t best = -1;
                for (std::int64_t k = 0; k < count; ++k) {
                    const std::int64_t candidate = in[source + k * step + column];
                    best = beats(candidate, best) ? candidate : best;
                }
                out[target + column] = best;
            }
        };
        if (next.size() > 0) {
            forEachCover(splitAt(winners.shape(), i + 2), covers[i], visit);
        }
        winners = next;
    }
    return winners;
}

Tensor sumPool(const Tensor& data, const Window& window) {
    return convert(pool(data, slidingCovers(data, window), false), data.dtype());
}

Tensor averagePool(const Tensor& data, const Window& window, PaddingInAverage padding) {
    return average(data, slidingCovers(data, window), padding);
}

Tensor normPool(const Tensor& data, const Window& window, double p) {
    requireFloat(data, "the data");
    const Tensor powers = binary(Binary::Power, unary(Unary::Abs, convert(data, DType::F64)), Tensor::scalar(p));
    return convert(binary(Binary::Power, sumPool(powers, window), Tensor::scalar(1 / p)), data.dtype());
}

Tensor adaptiveAveragePool(const Tensor& data, const Shape& outputExtents) {
    return average(data, adaptiveCovers(data, outputExtents), PaddingInAverage::Excluded);
}

Tensor adaptiveMaxPool(const Tensor& data, const Shape& outputExtents) {
    return convert(pool(data, adaptiveCovers(data, outputExtents), true), data.dtype());
}

}  // namespace graphstep::kernels

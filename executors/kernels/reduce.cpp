#include "executors/kernels/reduce.h"

#include <limits>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

template <typename T>
using Accumulator = std::conditional_t<std::is_integral_v<T>, T, double>;

// The data as [outer, reduced, inner]. It is copied only if other axes lie between the reduced ones.
Tensor grouped(const Tensor& data, const Shape& sortedAxes) {
    const auto isReduced = [&](std::int64_t axis) {
        return std::binary_search(sortedAxes.begin(), sortedAxes.end(), axis);
    };
    const std::int64_t last = sortedAxes.empty() ? data.rank() : sortedAxes.back();
    Shape order[3];
    Shape shape(3, 1);
    for (std::int64_t axis = 0; axis < data.rank(); ++axis) {
        const int group = isReduced(axis) ? 1 : axis < last ? 0 : 2;
        order[group].push_back(axis);
        shape[group] = checkedMultiply(shape[group], data.dim(axis));
    }
    return transpose(data, joined(joined(order[0], order[1]), order[2])).reshaped(shape);
}

// [outer, reduced, inner] to [outer, 1, inner], in the accumulator's type.
template <typename T, typename F>
Tensor fold(const Tensor& groups, Accumulator<T> identity, F combine) {
    using A = Accumulator<T>;
    const AxisSplit split = splitAt(groups.shape(), 1);
    Tensor result = Tensor::uninitialized(dtypeOf<A>(), {split.outer, 1, split.inner});
    const T* source = groups.data<T>().data();
    A* target = result.mutableData<A>().data();
    const std::int64_t grain = std::max(grainFor(split.extent), std::min<std::int64_t>(split.inner, 64));
    parallelFor(result.size(), grain, [=](std::int64_t begin, std::int64_t end) {
        for (std::int64_t at = begin; at < end;) {
            const std::int64_t column = at % split.inner;
            const std::int64_t width = std::min(split.inner - column, end - at);
            const T* row = source + (at - column) * split.extent + column;
            std::fill_n(target + at, width, identity);
            for (std::int64_t k = 0; k < split.extent; ++k, row += split.inner) {
                for (std::int64_t i = 0; i < width; ++i) {
                    target[at + i] = combine(target[at + i], A(row[i]));
                }
            }
            at += width;
        }
    });
    return result;
}

template <typename F>
Tensor foldFloatRows(const Tensor& groups, F foldRow) {
    const std::int64_t length = groups.dim(1);
    Tensor result = Tensor::uninitialized(DType::F64, {groups.dim(0), 1, 1});
    const float* source = groups.data<float>().data();
    double* target = result.mutableData<double>().data();
    parallelFor(result.size(), grainFor(length), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
            target[row] = foldRow(source + row * length, length);
        }
    });
    return result;
}

// Adds the slices in order in float32, which gives NumPy's and ONNX Runtime's bits. That matters where a model
// subtracts such sums from each other, as in a variance.
Tensor sumFloatColumns(const Tensor& groups) {
    const AxisSplit split = splitAt(groups.shape(), 1);
    Tensor result = Tensor::zeros(DType::F32, {split.outer, 1, split.inner});
    const float* source = groups.data<float>().data();
    float* target = result.mutableData<float>().data();
    parallelFor(split.outer, grainFor(split.extent * split.inner), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t slice = begin * split.extent; slice < end * split.extent; ++slice) {
            float* sums = target + slice / split.extent * split.inner;
            hot::combine(hot::Arithmetic::Add, {sums, false}, {source + slice * split.inner, false}, sums, split.inner);
        }
    });
    return result;
}

// `declared` is the type whose limits an empty maximum or minimum takes.
Tensor foldBasic(Reduction reduction, const Tensor& groups, DType declared) {
    if (groups.dtype() == DType::F32 && groups.dim(2) == 1 && groups.dim(1) > 0 && reduction != Reduction::Product) {
        return foldFloatRows(groups, [=](const float* row, std::int64_t length) -> double {
            switch (reduction) {
                case Reduction::Max:
                    return hot::extreme(hot::Arithmetic::Max, row, length);
                case Reduction::Min:
                    return hot::extreme(hot::Arithmetic::Min, row, length);
                case Reduction::SumOfSquares:
                    return hot::sumOfSquares(row, 0, length);
                default:
                    return hot::sum(row, length);
            }
        });
    }
    // Past this length, float32 would lose too much.
    constexpr std::int64_t longestFloatSum = 4096;
    if (groups.dtype() == DType::F32 && reduction == Reduction::Sum && groups.size() > 0 &&
        groups.dim(1) <= longestFloatSum) {
        return sumFloatColumns(groups);
    }
    return withComputeType(groups.dtype(), [&]<typename T>(T) {
        using A = Accumulator<T>;
        A lowest = 0;
        A highest = 1;
        if constexpr (std::is_floating_point_v<A>) {
            highest = std::numeric_limits<A>::infinity();
            lowest = -highest;
        } else if (declared != DType::Bool) {
            lowest = A(lowestInteger(declared));
            highest = A(highestInteger(declared));
        }
        switch (reduction) {
            case Reduction::Product:
                return fold<T>(groups, 1, [](A a, A b) { return productOf(a, b); });
            case Reduction::Max:
                return fold<T>(groups, lowest, [](A a, A b) { return largerOf(a, b); });
            case Reduction::Min:
                return fold<T>(groups, highest, [](A a, A b) { return smallerOf(a, b); });
            case Reduction::SumOfSquares:
                return fold<T>(groups, 0, [](A a, A b) { return sumOf(a, productOf(b, b)); });
            default:
                return fold<T>(groups, 0, [](A a, A b) { return sumOf(a, b); });
        }
    });
}

Tensor foldGroups(Reduction reduction, const Tensor& groups, DType declared) {
    const auto sum = [&](const Tensor& terms) { return foldBasic(Reduction::Sum, terms, declared); };
    const auto real = [&] { return convert(groups, realType(groups.dtype())); };
    switch (reduction) {
        case Reduction::Mean: {
            const Tensor total = sum(groups);
            return divide(total, scalarLike(total, double(groups.dim(1))));
        }
        case Reduction::L1:
            return sum(unary(Unary::Abs, groups));
        case Reduction::L2:
            return unary(Unary::Sqrt, foldBasic(Reduction::SumOfSquares, real(), declared));
        case Reduction::LogSum:
            return unary(Unary::Log, sum(real()));
        case Reduction::LogSumExp: {
            const Tensor values = convert(groups, DType::F64);
            const Tensor peak = foldBasic(Reduction::Max, values, declared);
            const Tensor shift = select(isOfClass(FloatClass::Finite, peak), peak, scalarLike(peak, 0));
            return add(unary(Unary::Log, sum(unary(Unary::Exp, subtract(values, shift)))), shift);
        }
        default:
            return foldBasic(reduction, groups, declared);
    }
}

Tensor cumulate(const Tensor& data, const CumulativeOptions& options, bool product) {
    const AxisSplit split = splitAt(data.shape(), options.axis);
    const Tensor wide = widen(data);
    if (data.size() == 0) {
        return data;
    }
    Tensor result = Tensor::uninitialized(wide.dtype(), data.shape());
    withComputeType(data.dtype(), [&]<typename T>(T) {
        using A = Accumulator<T>;
        const T* source = wide.data<T>().data();
        T* target = result.mutableData<T>().data();
        parallelFor(split.outer, grainFor(split.extent * split.inner), [&](std::int64_t begin, std::int64_t end) {
            std::vector<A> running;
            for (std::int64_t outer = begin; outer < end; ++outer) {
                running.assign(split.inner, product ? 1 : 0);
                for (std::int64_t k = 0; k < split.extent; ++k) {
                    std::int64_t at =
                        (outer * split.extent + (options.reverse ? split.extent - 1 - k : k)) * split.inner;
                    for (A& value : running) {
                        const A before = value;
                        value = product ? productOf(value, A(source[at])) : sumOf(value, A(source[at]));
                        target[at++] = T(options.exclusive ? before : value);
                    }
                }
            }
        });
    });
    return convert(result, data.dtype());
}

}  // namespace

Tensor reduce(Reduction reduction, const Tensor& data, const Shape& axes, bool keepDims) {
    Shape sorted;
    Shape shape = data.shape();
    for (const std::int64_t axis : axes) {
        sorted.push_back(normalizeAxis(axis, data.rank()));
        shape[sorted.back()] = 1;
    }
    std::sort(sorted.begin(), sorted.end());
    const Tensor folded = foldGroups(reduction, grouped(widen(data), sorted), data.dtype());
    const Tensor result = convert(folded, data.dtype()).reshaped(shape);
    return keepDims ? result : squeeze(result, sorted);
}

Tensor argExtreme(Extreme extreme, const Tensor& data, const ArgExtremeOptions& options) {
    const AxisSplit split = splitAt(data.shape(), options.axis);
    Shape shape = data.shape();
    shape[normalizeAxis(options.axis, data.rank())] = 1;
    Tensor result = Tensor::uninitialized(DType::I64, shape);
    if (split.extent == 0 && result.size() > 0) {
        fail(ErrorKind::InvalidValue, "axis {} of {} is empty, so it has no extreme", options.axis, describe(data));
    }
    std::int64_t* target = result.mutableData<std::int64_t>().data();
    const auto search = [&]<typename T>(T) {
        const Tensor wide = convert(data, dtypeOf<T>());
        const auto beats = [&](T a, T b) { return isNan(a) ? !isNan(b) : extreme == Extreme::Largest ? a > b : a < b; };
        const T* source = wide.data<T>().data();
        parallelFor(result.size(), grainFor(split.extent), [&](std::int64_t begin, std::int64_t end) {
            for (std::int64_t at = begin; at < end; ++at) {
                const T* line = source + at / split.inner * split.extent * split.inner + at % split.inner;
                std::int64_t best = 0;
                T holder = line[0];
                for (std::int64_t k = 1; k < split.extent; ++k) {
                    const T value = line[k * split.inner];
                    const bool wins = options.lastOfEquals ? !beats(holder, value) : beats(value, holder);
                    best = wins ? k : best;
                    holder = wins ? value : holder;
                }
                target[at] = best;
            }
        });
    };
    // A quantised map of classes is large, and widening it would take longer than the search.
    data.dtype() == DType::U8   ? search(std::uint8_t())
    : data.dtype() == DType::I8 ? search(std::int8_t())
                                : withComputeType(data.dtype(), search);
    return options.keepDims ? result : squeeze(result, {options.axis});
}

Tensor cumulativeSum(const Tensor& data, const CumulativeOptions& options) {
    return cumulate(data, options, false);
}

Tensor cumulativeProduct(const Tensor& data, const CumulativeOptions& options) {
    return cumulate(data, options, true);
}

Tensor cumulativeLogSumExp(const Tensor& data, std::int64_t axis) {
    const AxisSplit parts = splitAt(data.shape(), axis);
    std::vector<double> sums = toVector<double>(data);
    for (std::int64_t i = 0; i < data.size(); ++i) {
        if (i / parts.inner % parts.extent > 0) {
            const double larger = largerOf(sums[i - parts.inner], sums[i]);
            const double smaller = smallerOf(sums[i - parts.inner], sums[i]);
            sums[i] = std::isinf(larger) ? larger : larger + std::log1p(std::exp(smaller - larger));
        }
    }
    return convert(Tensor::of(data.shape(), sums), data.dtype());
}

}  // namespace graphstep::kernels

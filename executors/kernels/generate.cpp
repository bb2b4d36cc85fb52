#include "executors/kernels/generate.h"

#include <numbers>

#include "executors/kernels/normalization.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

template <typename T, typename F>
Tensor tabulate(const Shape& shape, F valueAt) {
    Tensor result = Tensor::uninitialized(dtypeOf<T>(), shape);
    T* values = result.mutableData<T>().data();
    parallelFor(result.size(), grainFor(1), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t i = begin; i < end; ++i) {
            values[i] = valueAt(i);
        }
    });
    return result;
}

// The finaliser of SplitMix64.
std::uint64_t mix(std::uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

double uniformAt(std::uint64_t seed, std::uint64_t position) {
    return double(mix(mix(seed) + (position + 1) * 0x9e3779b97f4a7c15) >> 11) * 0x1p-53;
}

}  // namespace

Tensor range(const Tensor& start, const Tensor& limit, const Tensor& step) {
    requireSameType(start, limit);
    requireSameType(start, step);
    if (toScalar<double>(step) == 0) {
        fail(ErrorKind::InvalidValue, "the step of a range must not be 0");
    }
    if (isFloat(start.dtype())) {
        const auto first = toScalar<double>(start);
        const auto delta = toScalar<double>(step);
        const double steps = std::ceil((toScalar<double>(limit) - first) / delta);
        const std::int64_t count = toExtent(std::max(steps, 0.0), "the length of a range");
        return convert(tabulate<double>({count}, [&](std::int64_t i) { return first + double(i) * delta; }),
                       start.dtype());
    }
    const auto first = toScalar<std::int64_t>(start);
    const auto delta = toScalar<std::int64_t>(step);
    const std::int64_t sign = delta > 0 ? 1 : -1;
    const std::int64_t distance = checkedAdd(toScalar<std::int64_t>(limit), checkedMultiply(first, -1));
    const std::int64_t count = ceilDivide(checkedMultiply(distance, sign), checkedMultiply(delta, sign));
    return convert(
        tabulate<std::int64_t>({std::max<std::int64_t>(0, count)}, [&](std::int64_t i) { return first + i * delta; }),
        start.dtype());
}

Tensor eye(DType type, std::int64_t rows, std::int64_t columns, std::int64_t diagonal) {
    return convert(
        tabulate<bool>({rows, columns}, [&](std::int64_t i) { return i % columns - i / columns == diagonal; }), type);
}

Tensor randomUniform(const Shape& shape, std::uint64_t seed) {
    return tabulate<double>(shape, [&](std::int64_t i) { return uniformAt(seed, i); });
}

Tensor randomNormal(const Shape& shape, std::uint64_t seed) {
    return tabulate<double>(shape, [&](std::int64_t i) {
        const double radius = std::sqrt(-2 * std::log1p(-uniformAt(seed, 2 * i)));
        return radius * std::cos(2 * std::numbers::pi * uniformAt(seed, 2 * i + 1));
    });
}

Tensor sampleClasses(const Tensor& logits, std::int64_t samples, std::uint64_t seed) {
    requireRank(logits, 2, "the logits");
    const std::int64_t classes = requireInRange(logits.dim(1), 1, largestParameter, "the number of classes");
    requireInRange(samples, 1, largestParameter, "the number of samples");
    const Tensor cumulative = cumulativeSum(softmax(convert(logits, DType::F64), 1), {.axis = 1});
    return tabulate<std::int64_t>({logits.dim(0), samples}, [&](std::int64_t i) {
        const double* row = &cumulative.data<double>()[i / samples * classes];
        return std::upper_bound(row, row + classes - 1, uniformAt(seed, i)) - row;
    });
}

}  // namespace graphstep::kernels

#include "executors/kernels/support.h"

#include <numeric>

#include "core/base/limits.h"

namespace graphstep::kernels {

void requireRank(const Tensor& tensor, std::int64_t rank, std::string_view role) {
    if (tensor.rank() != rank) {
        fail(ErrorKind::InvalidValue, "{} must have rank {}; found {}", role, rank, describe(tensor));
    }
}

void requireRankAtLeast(const Tensor& tensor, std::int64_t rank, std::string_view role) {
    if (tensor.rank() < rank) {
        fail(ErrorKind::InvalidValue, "{} must have rank {} or more; found {}", role, rank, describe(tensor));
    }
}

void requireShape(const Tensor& tensor, const Shape& shape, std::string_view role) {
    if (tensor.shape() != shape) {
        fail(ErrorKind::InvalidValue, "{} must have shape {}; found {}", role, describe(shape), describe(tensor));
    }
}

void requireBroadcastsTo(const Tensor& tensor, const Shape& shape, std::string_view role) {
    const auto stretches = [](std::int64_t from, std::int64_t to) { return from == 1 || from == to; };
    if (tensor.rank() > std::ssize(shape) ||
        !std::equal(tensor.shape().rbegin(), tensor.shape().rend(), shape.rbegin(), stretches)) {
        fail(ErrorKind::InvalidValue, "{} must broadcast to {}; found {}", role, describe(shape), describe(tensor));
    }
}

void requireType(const Tensor& tensor, DType type, std::string_view role) {
    if (tensor.dtype() != type) {
        fail(ErrorKind::InvalidValue, "{} must have type {}; found {}", role, name(type), describe(tensor));
    }
}

void requireFloat(const Tensor& tensor, std::string_view role) {
    if (!isFloat(tensor.dtype())) {
        fail(ErrorKind::InvalidValue, "{} must have a float type; found {}", role, describe(tensor));
    }
}

void requireInteger(const Tensor& tensor, std::string_view role) {
    if (!isInteger(tensor.dtype())) {
        fail(ErrorKind::InvalidValue, "{} must have an integer type; found {}", role, describe(tensor));
    }
}

void requireSameType(const Tensor& a, const Tensor& b) {
    if (a.dtype() != b.dtype()) {
        fail(ErrorKind::InvalidValue, "operands must have the same type; found {} and {}", describe(a), describe(b));
    }
}

std::int64_t requireInRange(std::int64_t value, std::int64_t lowest, std::int64_t highest, std::string_view role) {
    if (value < lowest || value > highest) {
        fail(ErrorKind::InvalidValue, "{} must be in [{}, {}]; found {}", role, lowest, highest, value);
    }
    return value;
}

void requireLength(std::size_t found, std::int64_t wanted, std::string_view role) {
    if (std::int64_t(found) != wanted) {
        fail(ErrorKind::InvalidValue, "{} must have length {}; found {}", role, wanted, found);
    }
}

void requireAllocatable(DType type, const Shape& shape) {
    if (elementCount(shape) > limits::tensorBytes / std::max<std::int64_t>(1, elementSize(type))) {
        fail(ErrorKind::Limit, "{}{} is larger than the limit of {} bytes for a tensor", name(type), describe(shape),
             limits::tensorBytes);
    }
}

std::int64_t checkedAdd(std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    if (__builtin_add_overflow(a, b, &result)) {
        fail(ErrorKind::Limit, "the size {} + {} does not fit in 64 bits", a, b);
    }
    return result;
}

std::int64_t checkedMultiply(std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    if (__builtin_mul_overflow(a, b, &result)) {
        fail(ErrorKind::Limit, "the size {} * {} does not fit in 64 bits", a, b);
    }
    return result;
}

std::int64_t exactQuotient(std::int64_t total, std::int64_t parts, std::string_view role) {
    if (parts <= 0 || total % parts != 0) {
        fail(ErrorKind::InvalidValue, "{} must be a positive divisor of {}; found {}", role, total, parts);
    }
    return total / parts;
}

std::int64_t toExtent(double value, std::string_view role) {
    if (!(value >= 0 && value <= double(limits::tensorBytes))) {
        fail(ErrorKind::InvalidValue, "{} must be in [0, {}]; found {}", role, limits::tensorBytes, value);
    }
    return std::int64_t(value);
}

Shape normalizeAxes(const Shape& axes, std::int64_t rank) {
    Shape result;
    std::vector<bool> seen(rank);
    for (const std::int64_t axis : axes) {
        result.push_back(normalizeAxis(axis, rank));
        if (seen[result.back()]) {
            fail(ErrorKind::InvalidValue, "axes must all differ; found {} for rank {}", describe(axes), rank);
        }
        seen[result.back()] = true;
    }
    return result;
}

Shape axisRange(std::int64_t begin, std::int64_t end) {
    Shape axes(std::max<std::int64_t>(0, end - begin));
    std::iota(axes.begin(), axes.end(), begin);
    return axes;
}

Shape subShape(const Shape& shape, std::int64_t begin, std::int64_t end) {
    end = std::clamp<std::int64_t>(end, 0, std::ssize(shape));
    return {shape.begin() + std::clamp<std::int64_t>(begin, 0, end), shape.begin() + end};
}

Shape subShape(const Shape& shape, std::int64_t begin) {
    return subShape(shape, begin, std::ssize(shape));
}

Shape joined(Shape first, const Shape& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

bool advance(Shape& position, const Shape& shape) {
    for (std::size_t axis = position.size(); axis-- > 0;) {
        if (++position[axis] < shape[axis]) {
            return true;
        }
        position[axis] = 0;
    }
    return false;
}

AxisSplit splitAt(const Shape& shape, std::int64_t axis) {
    axis = normalizeAxis(axis, std::ssize(shape));
    const std::span<const std::int64_t> dims(shape);
    return {elementCount(dims.first(axis)), shape[axis], elementCount(dims.subspan(axis + 1))};
}

Tensor alongAxis(const Tensor& vector, std::int64_t axis, std::int64_t rank) {
    Shape shape(rank, 1);
    shape[normalizeAxis(axis, rank)] = vector.size();
    return vector.reshaped(shape);
}

bool isByteInteger(DType type) {
    return isInteger(type) && elementSize(type) == 1;
}

Tensor widen(const Tensor& tensor) {
    return convert(tensor, computeType(tensor.dtype()));
}

DType realType(DType type) {
    return computeType(type) == DType::F32 ? DType::F32 : DType::F64;
}

Tensor scalarLike(const Tensor& like, double value) {
    return Tensor::filled(like.dtype(), {}, value);
}

}  // namespace graphstep::kernels

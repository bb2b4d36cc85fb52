#include "core/tensor/shape.h"

#include <algorithm>

#include "core/base/error.h"

namespace graphstep {

std::int64_t elementCount(std::span<const std::int64_t> shape) {
    // Zeros are left out of the product, so the strides of an empty tensor cannot overflow either.
    std::int64_t count = 1;
    bool empty = false;
    for (const std::int64_t extent : shape) {
        if (extent < 0) {
            fail(ErrorKind::InvalidValue, "the shape {} has a negative dimension",
                 describe({shape.begin(), shape.end()}));
        }
        empty |= extent == 0;
        if (extent > 0 && (__builtin_mul_overflow(count, extent, &count) || count > std::int64_t{1} << 56)) {
            fail(ErrorKind::Limit, "the shape {} has too many elements", describe({shape.begin(), shape.end()}));
        }
    }
    return empty ? 0 : count;
}

Shape stridesOf(const Shape& shape) {
    Shape strides(shape.size(), 1);
    for (std::size_t axis = shape.size(); axis-- > 1;) {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    return strides;
}

Shape unravel(std::int64_t flat, const Shape& shape) {
    Shape position(shape.size());
    for (std::int64_t axis = std::ssize(shape) - 1; axis >= 0 && shape[axis] > 0; --axis) {
        position[axis] = flat % shape[axis];
        flat /= shape[axis];
    }
    return position;
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
    Shape result = a.size() >= b.size() ? a : b;
    for (std::size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
        const std::int64_t x = a[a.size() - back];
        const std::int64_t y = b[b.size() - back];
        if (x != y && x != 1 && y != 1) {
            fail(ErrorKind::InvalidValue, "the shapes {} and {} do not broadcast: {} against {} on axis -{}",
                 describe(a), describe(b), x, y, back);
        }
        result[result.size() - back] = x == 1 ? y : x;
    }
    return result;
}

std::int64_t normalizeAxis(std::int64_t axis, std::int64_t rank) {
    if (rank == 0) {
        fail(ErrorKind::InvalidValue, "axis {} does not exist in a tensor of rank 0", axis);
    }
    if (axis < -rank || axis >= rank) {
        fail(ErrorKind::InvalidValue, "axis {} is outside [{}, {}] for rank {}", axis, -rank, rank - 1, rank);
    }
    return axis < 0 ? axis + rank : axis;
}

std::string describe(const Shape& shape) {
    std::string shown = "[";
    for (const std::int64_t extent : shape) {
        shown += shown.size() > 1 ? "," : "";
        shown += std::to_string(extent);
    }
    return shown + "]";
}

}  // namespace graphstep

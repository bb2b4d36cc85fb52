#include "core/formats/pytorch/stored_tensor.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"

namespace graphstep::pytorchformat {
namespace {

/// Elements of the storage from the view's first to its last, or -1 if that is absurd.
std::int64_t spanOf(const StoredTensor& view) {
    std::int64_t span = 1;
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
        std::int64_t reach = 0;
        if (view.strides[axis] < 0 || __builtin_mul_overflow(view.shape[axis] - 1, view.strides[axis], &reach) ||
            __builtin_add_overflow(span, reach, &span)) {
            return -1;
        }
    }
    return span;
}

bool isRowMajor(const StoredTensor& view) {
    const Shape plain = stridesOf(view.shape);
    for (std::size_t axis = 0; axis < plain.size(); ++axis) {
        if (view.shape[axis] != 1 && view.strides[axis] != plain[axis]) {
            return false;
        }
    }
    return true;
}

Tensor inRowMajorOrder(const StoredTensor& view, const Tensor& storage) {
    Tensor result = Tensor::uninitialized(view.dtype, view.shape);
    const std::size_t size = elementSize(view.dtype);
    const std::int64_t length = view.shape.back();
    const Shape rows(view.shape.begin(), view.shape.end() - 1);
    parallelFor(result.size() / length, 1 + 32768 / length, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t row = begin; row < end; ++row) {
            const Shape position = unravel(row, rows);
            std::int64_t first = 0;
            for (std::size_t axis = 0; axis < position.size(); ++axis) {
                first += position[axis] * view.strides[axis];
            }
            for (std::int64_t i = 0; i < length; ++i) {
                std::memcpy(result.mutableBytes() + (row * length + i) * size,
                            storage.bytes() + (first + i * view.strides.back()) * size, size);
            }
        }
    });
    return result;
}

Tensor load(const StoredTensor& view, std::int64_t span) {
    Tensor storage = Tensor::uninitialized(view.dtype, {span});
    view.archive->read(view.storage, view.offset * std::int64_t(elementSize(view.dtype)),
                       {storage.mutableBytes(), std::size_t(storage.byteSize())});
    if (view.dtype == DType::Bool) {
        std::ranges::for_each(storage.mutableData<std::uint8_t>(), [](std::uint8_t& flag) { flag = flag != 0; });
    }
    return isRowMajor(view) ? storage.reshaped(view.shape) : inRowMajorOrder(view, storage);
}

}  // namespace

Weight::Pointer StoredTensor::weight() const {
    if (dtype == DType::Unknown) {
        fail(ErrorKind::Unsupported, "its element type is not one that graphstep has");
    }
    if (std::ssize(shape) > limits::rank || strides.size() != shape.size()) {
        fail(ErrorKind::InvalidFile, "it has {} and {}; they must be equally many, and at most {}",
             counted(std::ssize(shape), "extent"), counted(std::ssize(strides), "stride"), limits::rank);
    }
    if (elementCount(shape) == 0) {
        return Weight::of(Tensor::zeros(dtype, shape));
    }
    const std::int64_t stored = archive ? archive->sizeOf(storage) / std::int64_t(elementSize(dtype)) : 0;
    if (stored == 0) {
        return Weight::elided(dtype, shape);
    }
    const std::int64_t span = spanOf(*this);
    if (span < 0 || offset < 0 || offset > stored || span > stored - offset) {
        fail(ErrorKind::InvalidFile, "{}{} with the strides {} and the offset {} does not lie in '{}', which has {}",
             name(dtype), describe(shape), describe(strides), offset, storage, counted(stored, "element"));
    }
    return Weight::computed(dtype, shape, [view = *this, span] { return load(view, span); });
}

}  // namespace graphstep::pytorchformat

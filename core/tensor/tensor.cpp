#include "core/tensor/tensor.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/tensor/allocation.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

void requireRankWithinLimit(const Shape& shape) {
    if (std::ssize(shape) > limits::rank) {
        fail(ErrorKind::Limit, "rank {} is above the limit of {}", shape.size(), limits::rank);
    }
}

}  // namespace

StringHandle::StringHandle(std::string_view text) {
    static std::mutex mutex;
    static auto& pool = *new std::unordered_set<std::string>;
    if (!text.empty()) {
        const std::lock_guard lock(mutex);
        text_ = &*pool.emplace(text).first;
    }
}

Tensor Tensor::uninitialized(DType type, Shape shape) {
    if (type == DType::Unknown) {
        fail(ErrorKind::InvalidValue, "a tensor of shape {} has no element type", describe(shape));
    }
    requireRankWithinLimit(shape);
    Tensor tensor;
    tensor.dtype_ = type;
    tensor.size_ = elementCount(shape);
    tensor.shape_ = std::move(shape);
    if (tensor.byteSize() > limits::tensorBytes) {
        fail(ErrorKind::Limit, "{} would take {}, above the limit of {} for one tensor", describe(tensor),
             graphstep::byteSize(tensor.byteSize()), graphstep::byteSize(limits::tensorBytes));
    }
    tensor.data_ = allocateElements(tensor.byteSize());
    if (!tensor.data_) {
        fail(ErrorKind::Limit, "out of memory for {} ({})", describe(tensor), graphstep::byteSize(tensor.byteSize()));
    }
    return tensor;
}

Tensor Tensor::zeros(DType type, Shape shape) {
    Tensor tensor = uninitialized(type, std::move(shape));
    constexpr int nf4Zero = 7;
    std::memset(tensor.mutableBytes(), type == DType::NF4 ? nf4Zero : 0, tensor.byteSize());
    return tensor;
}

Tensor Tensor::filled(DType type, Shape shape, double value) {
    Tensor tensor = uninitialized(type, std::move(shape));
    const std::int64_t total = tensor.byteSize();
    if (total > 0) {
        convertElements(DType::F64, &value, type, tensor.mutableBytes(), 1);
        for (auto done = std::int64_t(elementSize(type)); done < total; done *= 2) {
            std::memcpy(tensor.mutableBytes() + done, tensor.bytes(), std::min(done, total - done));
        }
    }
    return tensor;
}

Tensor Tensor::fromBytes(DType type, Shape shape, std::span<const std::byte> bytes) {
    const auto wanted = elementCount(shape) * std::int64_t(elementSize(type));
    if (wanted != std::ssize(bytes)) {
        fail(ErrorKind::InvalidValue, "{}{} takes {}, but {} are given", name(type), describe(shape),
             counted(wanted, "byte"), groupedDigits(std::ssize(bytes)));
    }
    Tensor tensor = uninitialized(type, std::move(shape));
    std::ranges::copy(bytes, tensor.mutableBytes());
    return tensor;
}

Tensor Tensor::fromStrings(Shape shape, std::span<const std::string> strings) {
    const std::vector<StringHandle> handles(strings.begin(), strings.end());
    return fromBytes(DType::String, std::move(shape), std::as_bytes(std::span(handles)));
}

std::int64_t Tensor::dim(std::int64_t axis) const {
    if (axis < -rank() || axis >= rank()) {
        fail(ErrorKind::InvalidValue, "{} has no axis {}: its rank is {}", describe(*this), axis, rank());
    }
    return shape_[axis < 0 ? axis + rank() : axis];
}

std::int64_t Tensor::byteSize() const {
    return size_ * std::int64_t(elementSize(dtype_));
}

Tensor Tensor::reshaped(Shape shape) const {
    requireRankWithinLimit(shape);
    if (const std::int64_t count = elementCount(shape); count != size_) {
        fail(ErrorKind::InvalidValue, "{} has {} and cannot take the shape {}, which has {}", describe(*this),
             counted(size_, "element"), describe(shape), groupedDigits(count));
    }
    Tensor view = *this;
    view.shape_ = std::move(shape);
    return view;
}

Tensor Tensor::reinterpreted(DType type) const {
    if (elementSize(type) != elementSize(dtype_) || (type == DType::String) != (dtype_ == DType::String)) {
        fail(ErrorKind::InvalidValue, "the bits of {} cannot be read as {}", describe(*this), name(type));
    }
    Tensor view = *this;
    view.dtype_ = type;
    return view;
}

void Tensor::requireElementSize(std::size_t size) const {
    if (size != elementSize(dtype_)) {
        fail(ErrorKind::InvalidValue, "{} has the wrong element type: one of {} bits is needed", describe(*this),
             size * 8);
    }
}

std::string describe(const Tensor& tensor) {
    return std::string(name(tensor.dtype())) + describe(tensor.shape());
}

}  // namespace graphstep

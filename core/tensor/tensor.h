#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

namespace graphstep {

/// A string element. Strings are interned for the life of the process, so kernels move them like any 8 bytes and
/// equal strings have equal handles. All-zero bytes are the empty string.
class StringHandle {
public:
    StringHandle() = default;
    explicit StringHandle(std::string_view text);
    [[nodiscard]] std::string_view view() const { return text_ != nullptr ? *text_ : std::string_view(); }
    bool operator==(const StringHandle&) const = default;

private:
    const std::string* text_ = nullptr;
};

/// A contiguous, aligned, row-major array. Copies share their elements, so only the code that has just made a
/// tensor may write to it; from then on it is immutable and safe to read from any thread.
class Tensor {
public:
    /// A tensor of Unknown type with no elements, to be assigned later.
    Tensor() = default;

    [[nodiscard]] static Tensor uninitialized(DType type, Shape shape);
    [[nodiscard]] static Tensor zeros(DType type, Shape shape);
    /// Every element is `value`, rounded to `type`.
    [[nodiscard]] static Tensor filled(DType type, Shape shape, double value);
    /// A copy of elements that are already in their in-memory form.
    [[nodiscard]] static Tensor fromBytes(DType type, Shape shape, std::span<const std::byte> bytes);
    [[nodiscard]] static Tensor fromStrings(Shape shape, std::span<const std::string> strings);

    template <typename T>
    [[nodiscard]] static Tensor of(Shape shape, const std::vector<T>& values) {
        return fromBytes(dtypeOf<T>(), std::move(shape), std::as_bytes(std::span(values)));
    }
    template <typename T>
    [[nodiscard]] static Tensor vector(const std::vector<T>& values) {
        return of<T>({std::ssize(values)}, values);
    }
    template <typename T>
    [[nodiscard]] static Tensor scalar(T value) {
        return fromBytes(dtypeOf<T>(), {}, std::as_bytes(std::span(&value, 1)));
    }

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] std::int64_t rank() const { return std::ssize(shape_); }
    /// The extent of an axis, which may count from the end. Fails if there is no such axis.
    [[nodiscard]] std::int64_t dim(std::int64_t axis) const;
    [[nodiscard]] std::int64_t size() const { return size_; }
    [[nodiscard]] std::int64_t byteSize() const;

    [[nodiscard]] const std::byte* bytes() const { return data_.get(); }
    [[nodiscard]] std::byte* mutableBytes() { return data_.get(); }

    /// The elements as they are stored; fails unless T has the element's size.
    template <typename T>
    [[nodiscard]] std::span<const T> data() const {
        requireElementSize(sizeof(T));
        return {reinterpret_cast<const T*>(data_.get()), std::size_t(size_)};
    }
    template <typename T>
    [[nodiscard]] std::span<T> mutableData() {
        requireElementSize(sizeof(T));
        return {reinterpret_cast<T*>(data_.get()), std::size_t(size_)};
    }

    /// The same elements under another shape or another type of equal size, without copying.
    [[nodiscard]] Tensor reshaped(Shape shape) const;
    [[nodiscard]] Tensor reinterpreted(DType type) const;

private:
    void requireElementSize(std::size_t size) const;

    DType dtype_ = DType::Unknown;
    Shape shape_;
    std::int64_t size_ = 0;
    std::shared_ptr<std::byte> data_;
};

/// "f32[10,8]".
[[nodiscard]] std::string describe(const Tensor& tensor);

}  // namespace graphstep

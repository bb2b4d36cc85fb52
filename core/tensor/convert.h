#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/tensor/tensor.h"

namespace graphstep {

struct ConvertOptions {
    /// Whether a value too large for an 8-bit float becomes its largest value, rather than NaN or infinity.
    bool saturate = false;
};

/// Converts `count` elements between numeric types. Floats round to nearest even. Float to integer truncates, turns
/// NaN into 0, and wraps from 64 bits; integer to integer wraps; anything but zero is true.
void convertElements(DType from, const void* source, DType to, void* destination, std::int64_t count,
                     ConvertOptions options = {});

/// convertElements over a tensor, in parallel. Free when the type is already `type`.
[[nodiscard]] Tensor convert(const Tensor& tensor, DType type, ConvertOptions options = {});

/// Every element as T, which is not bool. Meant for small tensors such as shapes and axes.
template <typename T>
[[nodiscard]] std::vector<T> toVector(const Tensor& tensor) {
    std::vector<T> values(tensor.size());
    convertElements(tensor.dtype(), tensor.bytes(), dtypeOf<T>(), values.data(), tensor.size());
    return values;
}

/// Converts the element at a row-major position; fails outside the tensor.
void convertElement(const Tensor& tensor, std::int64_t index, DType to, void* destination);

template <typename T>
[[nodiscard]] T elementAs(const Tensor& tensor, std::int64_t index) {
    T value{};
    convertElement(tensor, index, dtypeOf<T>(), &value);
    return value;
}

/// Fails unless the tensor has exactly one element.
void requireSingleElement(const Tensor& tensor);

template <typename T>
[[nodiscard]] T toScalar(const Tensor& tensor) {
    requireSingleElement(tensor);
    return elementAs<T>(tensor, 0);
}

/// One element of any type, in the fewest digits that identify it exactly. Strings come without quotes.
[[nodiscard]] std::string elementText(const Tensor& tensor, std::int64_t index);
/// "i32[2] {-3, 3}", with "..." after `limit` elements.
[[nodiscard]] std::string toText(const Tensor& tensor, std::int64_t limit = 1000);

}  // namespace graphstep

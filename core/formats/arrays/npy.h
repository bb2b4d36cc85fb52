#pragma once

#include <string>
#include <string_view>

#include "core/tensor/tensor.h"

namespace graphstep::arrays {

inline constexpr std::string_view npyMagic = "\x93NUMPY";

struct NpyHeader {
    std::string type;  ///< As NumPy writes it: "<f4".
    Shape shape;
    bool isColumnMajor = false;
    std::size_t size = 0;  ///< The bytes before the elements.
};

[[nodiscard]] NpyHeader parseNpyHeader(std::string_view bytes);
[[nodiscard]] Tensor parseNpyElements(const NpyHeader& header, std::string_view data, DType wanted);

/// Reads either byte order and either memory order. `wanted` counts only if the file does not say its type.
[[nodiscard]] Tensor parseNpy(std::string_view bytes, DType wanted = DType::Unknown);

/// A .npy file in two parts, so that the elements need not be copied.
struct NpyParts {
    std::string header;
    Tensor data;

    [[nodiscard]] std::string_view dataBytes() const {
        return {reinterpret_cast<const char*>(data.bytes()), std::size_t(data.byteSize())};
    }
};

[[nodiscard]] NpyParts toNpy(const Tensor& tensor);

}  // namespace graphstep::arrays

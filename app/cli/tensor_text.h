#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/tensor.h"

namespace graphstep::cli {

/// Indexes as NumPy does: `subscript` is such as "0, -1, 2:8:2, ...".
[[nodiscard]] Tensor subscripted(const Tensor& tensor, std::string_view subscript);
/// A copy in which the subscripted elements are `number`.
[[nodiscard]] Tensor withElements(const Tensor& tensor, std::string_view subscript, std::string_view number);

/// The elements in aligned rows. A large tensor shows only the ends of each axis.
[[nodiscard]] std::vector<std::string> gridOf(const Tensor& tensor);

}  // namespace graphstep::cli

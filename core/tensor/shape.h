#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace graphstep {

using Shape = std::vector<std::int64_t>;

/// The product of the dimensions. Fails on a negative dimension or on overflow.
[[nodiscard]] std::int64_t elementCount(std::span<const std::int64_t> shape);
/// Row-major strides, in elements.
[[nodiscard]] Shape stridesOf(const Shape& shape);
/// The position of the element at `flat` in row-major order.
[[nodiscard]] Shape unravel(std::int64_t flat, const Shape& shape);
/// NumPy's broadcasting of two shapes; fails if they do not fit.
[[nodiscard]] Shape broadcastShapes(const Shape& a, const Shape& b);
/// An axis in [-rank, rank) as one in [0, rank); fails outside that.
[[nodiscard]] std::int64_t normalizeAxis(std::int64_t axis, std::int64_t rank);
/// "[1,3,224,224]".
[[nodiscard]] std::string describe(const Shape& shape);

}  // namespace graphstep

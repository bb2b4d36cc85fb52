#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/tensor/convert.h"

/// Checks and small tools that kernels and adapters share. `role` names an operand in a message: "the weights".
namespace graphstep::kernels {

void requireRank(const Tensor& tensor, std::int64_t rank, std::string_view role);
void requireRankAtLeast(const Tensor& tensor, std::int64_t rank, std::string_view role);
void requireShape(const Tensor& tensor, const Shape& shape, std::string_view role);
/// Fails unless broadcasting stretches `tensor` to `shape` and no further.
void requireBroadcastsTo(const Tensor& tensor, const Shape& shape, std::string_view role);
void requireType(const Tensor& tensor, DType type, std::string_view role);
void requireFloat(const Tensor& tensor, std::string_view role);
void requireInteger(const Tensor& tensor, std::string_view role);
void requireSameType(const Tensor& a, const Tensor& b);
/// Returns `value` if it is in [lowest, highest].
std::int64_t requireInRange(std::int64_t value, std::int64_t lowest, std::int64_t highest, std::string_view role);
void requireLength(std::size_t found, std::int64_t wanted, std::string_view role);
/// Fails if a tensor of this shape would pass the size limit. Call it before building tables as long as an axis.
void requireAllocatable(DType type, const Shape& shape);

/// The bound on a stride, a pad or a count from a model. Products of two such numbers cannot overflow.
inline constexpr std::int64_t largestParameter = (std::int64_t{1} << 31) - 1;

[[nodiscard]] std::int64_t checkedAdd(std::int64_t a, std::int64_t b);
[[nodiscard]] std::int64_t checkedMultiply(std::int64_t a, std::int64_t b);
/// `total / parts`; fails unless that is exact and `parts` is positive.
[[nodiscard]] std::int64_t exactQuotient(std::int64_t total, std::int64_t parts, std::string_view role);
/// A real number, truncated, as the extent of an axis; fails if it is negative, NaN or absurdly large.
[[nodiscard]] std::int64_t toExtent(double value, std::string_view role);

/// For a positive `b`.
[[nodiscard]] constexpr std::int64_t floorDivide(std::int64_t a, std::int64_t b) {
    return a / b - (a % b < 0 ? 1 : 0);
}
[[nodiscard]] constexpr std::int64_t ceilDivide(std::int64_t a, std::int64_t b) {
    return a / b + (a % b > 0 ? 1 : 0);
}

/// How many items of `cost` elements each make one tile for parallelFor.
[[nodiscard]] constexpr std::int64_t grainFor(std::int64_t cost) {
    return std::max<std::int64_t>(1, 32768 / std::max<std::int64_t>(1, cost));
}

/// Each axis in [0, rank), in the order given; fails on a repeat.
[[nodiscard]] Shape normalizeAxes(const Shape& axes, std::int64_t rank);
/// begin, begin + 1, ..., end - 1.
[[nodiscard]] Shape axisRange(std::int64_t begin, std::int64_t end);
[[nodiscard]] Shape subShape(const Shape& shape, std::int64_t begin, std::int64_t end);
[[nodiscard]] Shape subShape(const Shape& shape, std::int64_t begin);
[[nodiscard]] Shape joined(Shape first, const Shape& second);
/// Steps `position` through `shape` in row-major order; false once it has wrapped round to zeros.
bool advance(Shape& position, const Shape& shape);

/// A tensor seen as [outer, extent, inner] around one axis.
struct AxisSplit {
    std::int64_t outer;
    std::int64_t extent;
    std::int64_t inner;
};
/// `axis` may count from the end, as it may in every kernel.
[[nodiscard]] AxisSplit splitAt(const Shape& shape, std::int64_t axis);

/// A vector as [1, ..., n, ..., 1], so that it broadcasts along `axis` of a tensor of rank `rank`.
[[nodiscard]] Tensor alongAxis(const Tensor& vector, std::int64_t axis, std::int64_t rank);

/// Whether elements are integers that take one byte each.
[[nodiscard]] bool isByteInteger(DType type);

/// The tensor in computeType().
[[nodiscard]] Tensor widen(const Tensor& tensor);
/// F32 for a float type of up to 32 bits, F64 for any other numeric type.
[[nodiscard]] DType realType(DType type);
/// A scalar of the same type as `like`.
[[nodiscard]] Tensor scalarLike(const Tensor& like, double value);

template <typename T>
[[nodiscard]] bool isNan(T value) {
    if constexpr (std::is_floating_point_v<T>) {
        return std::isnan(value);
    } else {
        return false;
    }
}

// Max and min that pass on a NaN, and sums and products that wrap rather than overflow.
template <typename T>
[[nodiscard]] T largerOf(T a, T b) {
    return isNan(b) || a < b ? b : a;
}
template <typename T>
[[nodiscard]] T smallerOf(T a, T b) {
    return isNan(b) || b < a ? b : a;
}
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
template <typename T>
[[nodiscard]] T sumOf(T a, T b) {
    return T(Wrapping<T>(a) + Wrapping<T>(b));
}
template <typename T>
[[nodiscard]] T productOf(T a, T b) {
    return T(Wrapping<T>(a) * Wrapping<T>(b));
}

/// Calls `action` with a zero of the C++ type of computeType(type).
template <typename F>
decltype(auto) withComputeType(DType type, F action) {
    switch (computeType(type)) {
        case DType::F32:
            return action(float{});
        case DType::F64:
            return action(double{});
        case DType::I64:
            return action(std::int64_t{});
        default:
            return action(std::uint64_t{});
    }
}

/// Calls `action` with a zero of the C++ type of realType(type).
template <typename F>
decltype(auto) withRealType(DType type, F action) {
    return realType(type) == DType::F32 ? action(float{}) : action(double{});
}

template <std::size_t Size>
struct [[gnu::may_alias]] Bytes {
    std::byte bytes[Size];
};

/// Calls `action` with a value as large as an element of `type`, for kernels that only move data.
template <typename F>
void withElementSize(DType type, F action) {
    switch (elementSize(type)) {
        case 1:
            return action(Bytes<1>{});
        case 2:
            return action(Bytes<2>{});
        case 4:
            return action(Bytes<4>{});
        case 8:
            return action(Bytes<8>{});
        case 16:
            return action(Bytes<16>{});
        default:
            fail(ErrorKind::InvalidValue, "a tensor has no element type");
    }
}

}  // namespace graphstep::kernels

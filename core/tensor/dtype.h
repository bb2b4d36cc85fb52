#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace graphstep {

/// In memory an element takes whole bytes: narrow integers are widened to the next C++ integer, narrow floats
/// hold their code, Bool is 0 or 1, and a String is a StringHandle.
// clang-format off
enum class DType : std::uint8_t {
    Unknown, Bool,
    I2, I4, I8, I16, I32, I48, I64,
    U1, U2, U4, U8, U16, U32, U64,
    NF4, F4E2M1, F8E4M3FN, F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, F8E8M0, F16, BF16, F32, F64,
    C64, C128, String,
};
// clang-format on

/// "f32", "i64", "bool", "f8e4m3fn"...
[[nodiscard]] std::string_view name(DType type);
[[nodiscard]] std::optional<DType> dtypeNamed(std::string_view name);
/// Bytes that an element takes in memory.
[[nodiscard]] std::size_t elementSize(DType type);
/// Bits that an element takes in a file.
[[nodiscard]] int bitWidth(DType type);

[[nodiscard]] constexpr bool isSignedInteger(DType type) {
    return type >= DType::I2 && type <= DType::I64;
}
[[nodiscard]] constexpr bool isUnsignedInteger(DType type) {
    return type >= DType::U1 && type <= DType::U64;
}
[[nodiscard]] constexpr bool isInteger(DType type) {
    return isSignedInteger(type) || isUnsignedInteger(type);
}
[[nodiscard]] constexpr bool isFloat(DType type) {
    return type >= DType::NF4 && type <= DType::F64;
}
[[nodiscard]] constexpr bool isComplex(DType type) {
    return type == DType::C64 || type == DType::C128;
}

/// The type that arithmetic on `type` is done in: F32, F64, I64 or U64. Fails for strings and complex numbers.
[[nodiscard]] DType computeType(DType type);
/// The range of an integer type.
[[nodiscard]] std::int64_t lowestInteger(DType type);
[[nodiscard]] std::uint64_t highestInteger(DType type);
/// The largest finite value of a float type, and the gap between 1 and the next value.
[[nodiscard]] double largestFloat(DType type);
[[nodiscard]] double epsilon(DType type);

template <typename T>
[[nodiscard]] consteval DType dtypeOf() {
    if constexpr (std::is_same_v<T, bool>) {
        return DType::Bool;
    } else if constexpr (std::is_floating_point_v<T>) {
        return sizeof(T) == 4 ? DType::F32 : DType::F64;
    } else if constexpr (std::is_signed_v<T>) {
        return sizeof(T) == 1 ? DType::I8 : sizeof(T) == 2 ? DType::I16 : sizeof(T) == 4 ? DType::I32 : DType::I64;
    } else {
        static_assert(std::is_unsigned_v<T>);
        return sizeof(T) == 1 ? DType::U8 : sizeof(T) == 2 ? DType::U16 : sizeof(T) == 4 ? DType::U32 : DType::U64;
    }
}

}  // namespace graphstep

#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/// The widest vectors of the instruction set that this copy of the library is built for. Only hot/ may include it.
namespace graphstep::hot {

#ifdef __AVX512BW__
inline constexpr int vectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int vectorBytes = 32;
#else
inline constexpr int vectorBytes = 16;
#endif

template <typename T>
inline constexpr int lanesOf = vectorBytes / sizeof(T);

template <typename T, int Lanes>
struct VectorType {
    using Type [[gnu::vector_size(Lanes * sizeof(T))]] = T;
};
template <typename T, int Lanes = lanesOf<T>>
using Vector = VectorType<T, Lanes>::Type;

template <typename V>
[[gnu::always_inline]] inline V load(const void* from) {
    V value;
    std::memcpy(&value, from, sizeof value);
    return value;
}

template <typename V>
[[gnu::always_inline]] inline void store(V value, void* to) {
    std::memcpy(to, &value, sizeof value);
}

/// Touches no more than `bytes` bytes, of which there is at least one. The other lanes are zero.
template <typename V>
[[gnu::always_inline]] inline V loadUpTo(const void* from, std::int64_t bytes) {
    if (bytes >= std::int64_t(sizeof(V))) {
        return load<V>(from);
    }
#ifdef __AVX512BW__
    const __m512i masked = _mm512_maskz_loadu_epi8((std::uint64_t{1} << bytes) - 1, from);
    return load<V>(&masked);
#else
    V value{};
    std::memcpy(&value, from, bytes);
    return value;
#endif
}

template <typename V>
[[gnu::always_inline]] inline void storeUpTo(V value, void* to, std::int64_t bytes) {
    if (bytes >= std::int64_t(sizeof(V))) {
        return store(value, to);
    }
#ifdef __AVX512BW__
    __m512i whole = _mm512_undefined_epi32();
    store(value, &whole);
    _mm512_mask_storeu_epi8(to, (std::uint64_t{1} << bytes) - 1, whole);
#else
    std::memcpy(to, &value, bytes);
#endif
}

/// Subtracting zero changes no number, not even minus zero.
template <typename T>
[[gnu::always_inline]] inline Vector<T> broadcast(T value) {
    return value - Vector<T>{};
}

template <int Half, typename V, int... Lane>
[[gnu::always_inline]] inline V interleaved(V a, V b, std::integer_sequence<int, Lane...> /*lanes*/) {
    constexpr int lanes = sizeof...(Lane);
    return __builtin_shufflevector(a, b, (Half * lanes / 2 + Lane / 2 + Lane % 2 * lanes)...);
}

/// The transpose of a square whose rows are `stride` bytes apart. What lies past `rows` or `bytes` reads as zero.
template <typename T, int Lanes = lanesOf<T>>
[[gnu::always_inline]] inline std::array<Vector<T, Lanes>, Lanes> loadTransposed(const void* from, std::int64_t stride,
                                                                                 std::int64_t rows,
                                                                                 std::int64_t bytes) {
    using V = Vector<T, Lanes>;
    std::array<V, Lanes> square;
#pragma GCC unroll 16
    for (int row = 0; row < Lanes; ++row) {
        square[row] = row < rows ? loadUpTo<V>(static_cast<const std::byte*>(from) + row * stride, bytes) : V{};
    }
#pragma GCC unroll 4
    for (int round = 1; round < Lanes; round *= 2) {
        const std::array<V, Lanes> before = square;
#pragma GCC unroll 8
        for (int row = 0; row < Lanes / 2; ++row) {
            constexpr auto lanes = std::make_integer_sequence<int, Lanes>();
            square[2 * row] = interleaved<0>(before[row], before[row + Lanes / 2], lanes);
            square[2 * row + 1] = interleaved<1>(before[row], before[row + Lanes / 2], lanes);
        }
    }
    return square;
}

}  // namespace graphstep::hot

#include "core/tensor/vector_convert.h"

#ifndef __x86_64__

bool graphstep::convertWithVectors(DType /*from*/, const void* /*source*/, DType /*to*/, void* /*destination*/,
                                   std::int64_t /*count*/) {
    return false;
}

#else

#include <immintrin.h>

#include <type_traits>

namespace graphstep {
namespace {

using Half = std::uint16_t;
constexpr std::int64_t lanes = 8;

[[gnu::target("avx2,f16c")]] bool widenHalves(const Half* in, float* out, std::int64_t count) {
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
        _mm256_storeu_ps(out + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(in + i))));
    }
    for (; i < count; ++i) {
        out[i] = _cvtsh_ss(in[i]);
    }
    return true;
}

[[gnu::target("avx2,f16c")]] bool roundToHalves(const float* in, Half* out, std::int64_t count) {
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
        _mm_storeu_si128(reinterpret_cast<__m128i*>(out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(in + i), _MM_FROUND_TO_NEAREST_INT));
    }
    for (; i < count; ++i) {
        out[i] = _cvtss_sh(in[i], _MM_FROUND_TO_NEAREST_INT);
    }
    return true;
}

template <typename From, typename To>
[[gnu::target("avx2")]] bool cast(const From* in, To* out, std::int64_t count) {
    constexpr bool truncates = std::is_floating_point_v<From> && std::is_integral_v<To>;
    if constexpr (truncates) {
        std::int64_t inside = 0;
        for (std::int64_t i = 0; i < count; ++i) {
            inside += int(in[i] > From(-0x1p31)) & int(in[i] < From(0x1p31));
        }
        if (inside < count) {
            return false;
        }
    }
    for (std::int64_t i = 0; i < count; ++i) {
        out[i] = To(std::conditional_t<truncates, std::int32_t, From>(in[i]));
    }
    return true;
}

template <typename From>
bool castFrom(const void* source, DType to, void* destination, std::int64_t count) {
    const auto* in = static_cast<const From*>(source);
    switch (to) {
        case DType::I8:
        case DType::U8:
            return cast(in, static_cast<std::uint8_t*>(destination), count);
        case DType::I32:
            return cast(in, static_cast<std::int32_t*>(destination), count);
        case DType::F32:
            return cast(in, static_cast<float*>(destination), count);
        case DType::F64:
            return cast(in, static_cast<double*>(destination), count);
        default:
            return false;
    }
}

}  // namespace

bool convertWithVectors(DType from, const void* source, DType to, void* destination, std::int64_t count) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("f16c")) {
        return false;
    }
    switch (from) {
        case DType::I4:
        case DType::I8:
            return castFrom<std::int8_t>(source, to, destination, count);
        case DType::U4:
        case DType::U8:
            return castFrom<std::uint8_t>(source, to, destination, count);
        case DType::I32:
            return castFrom<std::int32_t>(source, to, destination, count);
        case DType::F16:
            return to == DType::F32 &&
                   widenHalves(static_cast<const Half*>(source), static_cast<float*>(destination), count);
        case DType::F32:
            return to == DType::F16
                       ? roundToHalves(static_cast<const float*>(source), static_cast<Half*>(destination), count)
                       : castFrom<float>(source, to, destination, count);
        case DType::F64:
            return castFrom<double>(source, to, destination, count);
        default:
            return false;
    }
}

}  // namespace graphstep

#endif

#include "core/tensor/convert.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <functional>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/tensor/narrow_float.h"
#include "core/tensor/vector_convert.h"

namespace graphstep {
namespace {

constexpr std::int64_t chunkElements = 1024;

/// The low 64 bits of the integer part.
template <typename Wide>
std::uint64_t integerBits(Wide value) {
    if constexpr (std::is_floating_point_v<Wide>) {
        if (value >= Wide(0x1p63)) {
            return value < Wide(0x1p64) ? std::uint64_t(value) : ~std::uint64_t{0};
        }
        return std::isnan(value) ? 0 : std::uint64_t(std::int64_t(std::max(value, Wide(-0x1p63))));
    } else {
        return std::uint64_t(value);
    }
}

template <typename Stored, typename Wide, typename Function>
void storeAs(const Wide* values, void* destination, std::int64_t count, Function function) {
    std::transform(values, values + count, static_cast<Stored*>(destination),
                   [&](Wide x) { return Stored(function(x)); });
}

template <typename Wide>
void storeIntegers(const Wide* values, DType to, void* destination, std::int64_t count) {
    const int spare = 64 - bitWidth(to);
    const auto plain = [](Wide x) { return integerBits(x); };
    const auto wrapped = [&](Wide x) {
        const std::uint64_t top = integerBits(x) << spare;
        return isSignedInteger(to) ? std::uint64_t(std::int64_t(top) >> spare) : top >> spare;
    };
    switch (bitWidth(to)) {
        case 8:
            return storeAs<std::uint8_t>(values, destination, count, plain);
        case 16:
            return storeAs<std::uint16_t>(values, destination, count, plain);
        case 32:
            return storeAs<std::uint32_t>(values, destination, count, plain);
        case 48:
            return storeAs<std::uint64_t>(values, destination, count, wrapped);
        case 64:
            return storeAs<std::uint64_t>(values, destination, count, [&](Wide x) {
                const bool tooLarge = std::is_floating_point_v<Wide> && to == DType::I64 && double(x) >= 0x1p63;
                return tooLarge ? highestInteger(to) : integerBits(x);
            });
        default:
            return storeAs<std::uint8_t>(values, destination, count, wrapped);
    }
}

template <typename Wide>
void store(const Wide* values, DType to, void* destination, std::int64_t count, ConvertOptions options) {
    const auto same = [](Wide x) { return x; };
    const auto encoded = [&](Wide x) { return encodeNarrowFloat(to, double(x), options.saturate); };
    if (isInteger(to)) {
        return storeIntegers(values, to, destination, count);
    }
    switch (to) {
        case DType::Bool:
            return storeAs<std::uint8_t>(values, destination, count, [](Wide x) { return x != 0; });
        case DType::F32:
            return storeAs<float>(values, destination, count, same);
        case DType::F64:
            return storeAs<double>(values, destination, count, same);
        case DType::C64:
            return storeAs<std::complex<float>>(values, destination, count, [](Wide x) { return float(x); });
        case DType::C128:
            return storeAs<std::complex<double>>(values, destination, count, [](Wide x) { return double(x); });
        case DType::F16:
        case DType::BF16:
            // Eigen is quicker, but from a wider type it would round twice.
            if constexpr (std::is_same_v<Wide, float>) {
                return to == DType::F16 ? storeAs<Eigen::half>(values, destination, count, same)
                                        : storeAs<Eigen::bfloat16>(values, destination, count, same);
            }
            return storeAs<std::uint16_t>(values, destination, count, encoded);
        default:
            return storeAs<std::uint8_t>(values, destination, count, encoded);
    }
}

template <typename Stored, typename Wide, typename Decode = std::identity>
void convertVia(const void* source, DType to, void* destination, std::int64_t count, ConvertOptions options,
                Decode decode = {}) {
    const auto* stored = static_cast<const Stored*>(source);
    const auto widen = [&](Stored x) { return Wide(decode(x)); };
    if (to == dtypeOf<Wide>()) {
        std::transform(stored, stored + count, static_cast<Wide*>(destination), widen);
        return;
    }
    std::array<Wide, chunkElements> chunk;
    for (std::int64_t begin = 0; begin < count; begin += chunkElements) {
        const std::int64_t length = std::min(chunkElements, count - begin);
        std::transform(stored + begin, stored + begin + length, chunk.begin(), widen);
        store(chunk.data(), to, static_cast<std::byte*>(destination) + begin * elementSize(to), length, options);
    }
}

}  // namespace

void convertElements(DType from, const void* source, DType to, void* destination, std::int64_t count,
                     ConvertOptions options) {
    if (from == to) {
        std::copy_n(static_cast<const std::byte*>(source), count * elementSize(from),
                    static_cast<std::byte*>(destination));
        return;
    }
    if (convertWithVectors(from, source, to, destination, count)) {
        return;
    }
    // Compressed weights go from bytes to halves, and a float holds every byte exactly.
    if (isInteger(from) && elementSize(from) == 1 && to == DType::F16) {
        std::array<float, 1024> floats{};
        for (std::int64_t at = 0; at < count; at += std::ssize(floats)) {
            const std::int64_t length = std::min(count - at, std::ssize(floats));
            convertElements(from, static_cast<const std::byte*>(source) + at, DType::F32, floats.data(), length);
            convertElements(DType::F32, floats.data(), to, static_cast<std::uint16_t*>(destination) + at, length);
        }
        return;
    }
    if (isComplex(from) && isComplex(to)) {
        const auto part = [](DType type) { return type == DType::C64 ? DType::F32 : DType::F64; };
        return convertElements(part(from), source, part(to), destination, count * 2);
    }
    const auto isText = [](DType type) { return type == DType::String || type == DType::Unknown; };
    if (isText(from) || isText(to) || isComplex(from)) {
        fail(ErrorKind::InvalidValue, "{} elements cannot be converted to {}", name(from), name(to));
    }
    switch (from) {
        case DType::I2:
        case DType::I4:
        case DType::I8:
            return convertVia<std::int8_t, std::int32_t>(source, to, destination, count, options);
        case DType::Bool:
        case DType::U1:
        case DType::U2:
        case DType::U4:
        case DType::U8:
            return convertVia<std::uint8_t, std::int32_t>(source, to, destination, count, options);
        case DType::I16:
            return convertVia<std::int16_t, std::int32_t>(source, to, destination, count, options);
        case DType::U16:
            return convertVia<std::uint16_t, std::int32_t>(source, to, destination, count, options);
        case DType::I32:
            return convertVia<std::int32_t, std::int32_t>(source, to, destination, count, options);
        case DType::U32:
            return convertVia<std::uint32_t, std::int64_t>(source, to, destination, count, options);
        case DType::I48:
        case DType::I64:
            return convertVia<std::int64_t, std::int64_t>(source, to, destination, count, options);
        case DType::U64:
            return convertVia<std::uint64_t, std::uint64_t>(source, to, destination, count, options);
        case DType::F16:
            return convertVia<Eigen::half, float>(source, to, destination, count, options);
        case DType::BF16:
            return convertVia<Eigen::bfloat16, float>(source, to, destination, count, options);
        case DType::F32:
            return convertVia<float, float>(source, to, destination, count, options);
        case DType::F64:
            return convertVia<double, double>(source, to, destination, count, options);
        default:
            return convertVia<std::uint8_t, float>(source, to, destination, count, options,
                                                   [from](std::uint8_t code) { return decodeNarrowFloat(from, code); });
    }
}

Tensor convert(const Tensor& tensor, DType type, ConvertOptions options) {
    if (tensor.dtype() == type) {
        return tensor;
    }
    Tensor result = Tensor::uninitialized(type, tensor.shape());
    parallelFor(tensor.size(), 32 * chunkElements, [&](std::int64_t begin, std::int64_t end) {
        convertElements(tensor.dtype(), tensor.bytes() + begin * elementSize(tensor.dtype()), type,
                        result.mutableBytes() + begin * elementSize(type), end - begin, options);
    });
    return result;
}

void convertElement(const Tensor& tensor, std::int64_t index, DType to, void* destination) {
    if (index < 0 || index >= tensor.size()) {
        fail(ErrorKind::InvalidValue, "{} has no element {}", describe(tensor), index);
    }
    convertElements(tensor.dtype(), tensor.bytes() + index * elementSize(tensor.dtype()), to, destination, 1);
}

void requireSingleElement(const Tensor& tensor) {
    if (tensor.size() != 1) {
        fail(ErrorKind::InvalidValue, "{} is given where a single value is needed", describe(tensor));
    }
}

}  // namespace graphstep

#include "core/tensor/packing.h"

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {
namespace {

constexpr int int48Bytes = 6;

int shiftInByte(DType type, std::int64_t index) {
    const int shift = int(index * bitWidth(type) % 8);
    return type == DType::U1 ? 7 - shift : shift;
}

}  // namespace

std::int64_t packedSize(DType type, const Shape& shape) {
    if (type == DType::String || type == DType::Unknown) {
        fail(ErrorKind::InvalidValue, "elements of type {} cannot be stored as raw bytes", name(type));
    }
    const std::int64_t count = elementCount(shape);
    const int bits = bitWidth(type);
    return bits < 8 ? (count * bits + 7) / 8 : count * (bits / 8);
}

Tensor unpack(DType type, Shape shape, std::string_view bytes) {
    if (const std::int64_t wanted = packedSize(type, shape); wanted != std::ssize(bytes)) {
        fail(ErrorKind::InvalidFile, "{}{} takes {}, but {} are stored", name(type), describe(shape),
             counted(wanted, "byte"), groupedDigits(std::ssize(bytes)));
    }
    Tensor tensor = Tensor::uninitialized(type, std::move(shape));
    if (const int bits = bitWidth(type); bits < 8) {
        const std::span<std::int8_t> elements = tensor.mutableData<std::int8_t>();
        const int signBit = isSignedInteger(type) ? 1 << (bits - 1) : 0;
        const int flip = shiftInByte(type, 0);
        for (std::int64_t i = 0; i < tensor.size(); ++i) {
            const int field = (std::uint8_t(bytes[i * bits / 8]) >> ((i * bits % 8) ^ flip)) & ((1 << bits) - 1);
            elements[i] = std::int8_t((field ^ signBit) - signBit);
        }
    } else if (type == DType::I48) {
        const std::span<std::int64_t> elements = tensor.mutableData<std::int64_t>();
        for (std::int64_t i = 0; i < tensor.size(); ++i) {
            std::uint64_t low = 0;
            std::memcpy(&low, &bytes[i * int48Bytes], int48Bytes);
            elements[i] = std::int64_t(low << 16) >> 16;
        }
    } else if (type == DType::Bool) {
        std::ranges::transform(bytes, tensor.mutableData<bool>().begin(), [](char byte) { return byte != 0; });
    } else {
        std::ranges::copy(std::as_bytes(std::span(bytes)), tensor.mutableBytes());
    }
    return tensor;
}

std::string pack(const Tensor& tensor) {
    const DType type = tensor.dtype();
    std::string bytes(packedSize(type, tensor.shape()), '\0');
    if (const int bits = bitWidth(type); bits < 8) {
        const std::span<const std::uint8_t> elements = tensor.data<std::uint8_t>();
        for (std::int64_t i = 0; i < tensor.size(); ++i) {
            bytes[i * bits / 8] |= char((elements[i] & ((1 << bits) - 1)) << shiftInByte(type, i));
        }
    } else if (type == DType::I48) {
        for (std::int64_t i = 0; i < tensor.size(); ++i) {
            std::memcpy(&bytes[i * int48Bytes], tensor.bytes() + i * 8, int48Bytes);
        }
    } else {
        std::copy_n(reinterpret_cast<const char*>(tensor.bytes()), bytes.size(), bytes.begin());
    }
    return bytes;
}

}  // namespace graphstep

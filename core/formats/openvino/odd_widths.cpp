#include "core/formats/openvino/odd_widths.h"

#include <optional>
#include <span>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep::openvinoformat {
namespace {

using Bytes = std::span<const std::uint8_t>;

constexpr int unitBits = 24;

/// One run of bits, from the lowest of the first byte on.
int tightElement(Bytes bytes, int bits, std::int64_t index) {
    const std::int64_t at = index * bits;
    const int pair = bytes[at / 8] | (at % 8 + bits > 8 ? bytes[at / 8 + 1] << 8 : 0);
    return (pair >> (at % 8)) & ((1 << bits) - 1);
}

/// In each three bytes, two hold the lower two thirds of the elements' bits and one the rest, first element highest.
int splitElement(Bytes bytes, int bits, std::int64_t index) {
    const int count = unitBits / bits;
    const Bytes unit = bytes.subspan(index / count * 3, 3);
    const auto field = [after = int(count - 1 - index % count)](int word, int width) {
        return (word >> (after * width)) & ((1 << width) - 1);
    };
    const int upperBits = bits / 3;
    return field(unit[0] << 8 | unit[1], 2 * upperBits) | field(unit[2], upperBits) << (2 * upperBits);
}

bool isTight(const Metadata& metadata, int bits) {
    // The first names the version that saved the file, and the second, in older files, the one that converted it.
    for (const std::string_view wanted : {"OpenVINO Runtime", "Runtime_version"}) {
        for (const auto& [key, value] : metadata) {
            const std::vector<std::string_view> numbers = split(value, '.');
            if (key == wanted && numbers.size() > 1 && parseInteger(numbers[0]) && parseInteger(numbers[1])) {
                return std::pair(parseInteger(numbers[0]), parseInteger(numbers[1])) >=
                       std::pair(std::optional<std::int64_t>(2026), std::optional<std::int64_t>(5));
            }
        }
    }
    fail(ErrorKind::Unsupported,
         "OpenVINO 2026.5 changed how u{} is packed, and the file does not say which version wrote it", bits);
}

}  // namespace

int oddWidthOf(std::string_view type) {
    return type == "u3" ? 3 : type == "u6" ? 6 : 0;
}

Weight::Pointer readOddWidth(BinFile& bin, int bits, const Shape& shape, std::int64_t offset, std::int64_t size,
                             const Metadata& metadata) {
    const bool tight = isTight(metadata, bits);
    const std::int64_t allBits = elementCount(shape) * bits;
    const std::int64_t needed = tight ? (allBits + 7) / 8 : (allBits + unitBits - 1) / unitBits * 3;
    if (size != needed) {
        fail(ErrorKind::InvalidFile, "its size is {}, but u{}{} takes {}", counted(size, "byte"), bits, describe(shape),
             groupedDigits(needed));
    }
    const DType type = bits == 3 ? DType::U4 : DType::U8;
    return Weight::computed(
        type, shape, [type, shape, bits, tight, stored = bin.weight(DType::U8, {size}, offset, size)] {
            const Tensor bytes = stored->load();
            Tensor result = Tensor::uninitialized(type, shape);
            const std::span<std::uint8_t> elements = result.mutableData<std::uint8_t>();
            for (std::int64_t i = 0; i < result.size(); ++i) {
                elements[i] = std::uint8_t((tight ? tightElement : splitElement)(bytes.data<std::uint8_t>(), bits, i));
            }
            return result;
        });
}

}  // namespace graphstep::openvinoformat

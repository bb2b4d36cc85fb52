#include "executors/kernels/code_packing.h"

#include <algorithm>
#include <bit>
#include <span>

#include "core/base/parallel.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

/// The sizes of one row. Words are little-endian, so a row of either type is one run of bits in bytes.
struct Row {
    Row(const CodeGroups& groups, std::int64_t codes, DType wordType) {
        if (wordType != DType::U8 && wordType != DType::U32) {
            fail(ErrorKind::InvalidValue, "packed words must be u8 or u32; found {}", name(wordType));
        }
        requireInRange(groups.radix, 2, 256, "the radix");
        for (std::int64_t digit = 0; digit < requireInRange(groups.size, 1, 62, "the group size"); ++digit) {
            numbers = checkedMultiply(numbers, groups.radix);
        }
        groupBits = std::bit_width(std::uint64_t(numbers - 1));
        groupCount = ceilDivide(codes, groups.size);
        words = ceilDivide(checkedMultiply(groupCount, groupBits), bitWidth(wordType));
        bits = checkedMultiply(words, bitWidth(wordType));
    }

    std::int64_t numbers = 1;  ///< That a group can be.
    std::int64_t groupBits = 0;
    std::int64_t groupCount = 0;
    std::int64_t words = 0;
    std::int64_t bits = 0;
};

Shape withLast(Shape shape, std::int64_t extent) {
    shape.back() = extent;
    return shape;
}

}  // namespace

Tensor packCodes(const Tensor& codes, const CodeGroups& groups, DType wordType) {
    requireType(codes, DType::U8, "the codes");
    const std::int64_t count = codes.dim(-1);
    const Row row(groups, count, wordType);
    Tensor words = Tensor::zeros(wordType, withLast(codes.shape(), row.words));
    std::byte* bytes = words.mutableBytes();
    for (std::int64_t line = 0; line * count < codes.size(); ++line) {
        throwIfCancelled();
        const std::span<const std::uint8_t> digits = codes.data<std::uint8_t>().subspan(line * count, count);
        for (std::int64_t group = 0; group < row.groupCount; ++group) {
            std::int64_t number = 0;
            for (std::int64_t i = std::min((group + 1) * groups.size, count); i-- > group * groups.size;) {
                number = number * groups.radix + requireInRange(digits[i], 0, groups.radix - 1, "a code");
            }
            for (std::int64_t at = line * row.bits + group * row.groupBits; number != 0; ++at, number >>= 1) {
                bytes[at / 8] |= std::byte((number & 1) << (at % 8));
            }
        }
    }
    return words;
}

Tensor unpackCodes(const Tensor& words, const CodeGroups& groups, std::int64_t count) {
    const Row row(groups, requireInRange(count, 0, INT64_MAX, "the count"), words.dtype());
    requireInRange(words.dim(-1), row.words, row.words, "the number of words, for this count,");
    Tensor codes = Tensor::uninitialized(DType::U8, withLast(words.shape(), count));
    for (std::int64_t line = 0; line * count < codes.size(); ++line) {
        throwIfCancelled();
        const std::span<std::uint8_t> digits = codes.mutableData<std::uint8_t>().subspan(line * count, count);
        for (std::int64_t group = 0; group < row.groupCount; ++group) {
            std::int64_t number = 0;
            for (std::int64_t bit = 0; bit < row.groupBits; ++bit) {
                const std::int64_t at = line * row.bits + group * row.groupBits + bit;
                number |= ((std::to_integer<std::int64_t>(words.bytes()[at / 8]) >> (at % 8)) & 1) << bit;
            }
            requireInRange(number, 0, row.numbers - 1, "a packed group");
            for (std::int64_t i = group * groups.size; i < std::min((group + 1) * groups.size, count); ++i) {
                digits[i] = std::uint8_t(number % groups.radix);
                number /= groups.radix;
            }
        }
    }
    return codes;
}

}  // namespace graphstep::kernels

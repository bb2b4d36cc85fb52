#include "executors/kernels/weight_blocks.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

/// One block. Positions are in bytes from its start.
class Block {
public:
    explicit Block(const std::uint8_t* bytes) : bytes_(bytes) {}

    [[nodiscard]] int byte(int at) const { return bytes_[at]; }
    [[nodiscard]] float signedByte(int at) const { return float(std::int8_t(bytes_[at])); }
    [[nodiscard]] float real(DType type, int at) const {
        alignas(float) std::byte stored[sizeof(float)];
        std::memcpy(stored, bytes_ + at, elementSize(type));
        float value = 0;
        convertElements(type, stored, DType::F32, &value, 1);
        return value;
    }
    [[nodiscard]] float half(int at) const { return real(DType::F16, at); }
    /// Field `index` of those from `at` on. They fill the lowest `bits` of `run` bytes, then the next bits of the same
    /// bytes, and go on to the next run once those are full.
    [[nodiscard]] int field(int at, int bits, int run, int index) const {
        const int inRun = run * 8 / bits;
        return (byte(at + index / inRun * run + index % run) >> (index % inRun / run * bits)) & ((1 << bits) - 1);
    }

private:
    const std::uint8_t* bytes_;
};

float fiveBitCode(const Block& block, int at, int i) {
    return float(block.field(at + 4, 4, 16, i) + 16 * block.field(at, 1, 1, i));
}

/// Eight scales and eight minima of six bits each share twelve bytes. Those of the second half are scattered.
float withScaleAndMinimum(const Block& block, int i, int code) {
    const int group = i / 32;
    const auto sixBits = [&](int which) {
        const int shared = block.byte(4 + 4 * which + group % 4);
        return float(group < 4 ? shared % 64 : block.field(12, 4, 4, 4 * which + group % 4) + 16 * (shared / 64));
    };
    return block.half(0) * sixBits(0) * float(code) - block.half(2) * sixBits(1);
}

float nonLinearLevel(int code) {
    constexpr float levels[] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
    return levels[code];
}

/// Twice an E2M1 float, and never minus zero.
float doubledFourBitFloat(int code) {
    constexpr int magnitudes[] = {0, 1, 2, 3, 4, 6, 8, 12};
    return float(code < 8 ? magnitudes[code] : -magnitudes[code - 8]);
}

/// A byte is a fraction whose digits in base 3 belong to elements that lie a run apart.
float ternaryWeight(const Block& block, int i) {
    const int run = i < 160 ? 32 : i < 240 ? 16 : 4;
    const int first = i < 160 ? 0 : i < 240 ? 160 : 240;
    int fraction = block.byte(first / 5 + (i - first) % run);
    for (int digit = 0; digit < (i - first) / run; ++digit) {
        fraction = fraction * 3 % 256;
    }
    const int code = fraction * 3 / 256;
    return block.half(52) * float(code - 1);
}

/// Each 16 elements have an unsigned E4M3 scale, whose NaN counts as zero.
float scaledFourBitFloat(const Block& block, int i) {
    const int stored = block.byte(i / 16);
    const int exponent = stored / 8 % 16;
    const float halfScale =
        stored == 127 ? 0 : std::ldexp(float(stored % 8 + (exponent > 0 ? 8 : 0)), std::max(exponent, 1) - 11);
    return halfScale * doubledFourBitFloat(block.field(4, 4, 8, i));
}

struct Layout {
    std::string_view name;
    int elements;
    int bytes;
    float (*element)(const Block&, int);
};

constexpr Layout layouts[] = {
    {"q1_0", 128, 18, [](const Block& b, int i) { return b.field(2, 1, 1, i) != 0 ? b.half(0) : -b.half(0); }},
    {"q2_0", 64, 18, [](const Block& b, int i) { return b.half(0) * float(b.field(2, 2, 1, i) - 1); }},
    {"q4_0", 32, 18, [](const Block& b, int i) { return b.half(0) * float(b.field(2, 4, 16, i) - 8); }},
    {"q4_1", 32, 20, [](const Block& b, int i) { return b.half(0) * float(b.field(4, 4, 16, i)) + b.half(2); }},
    {"q5_0", 32, 22, [](const Block& b, int i) { return b.half(0) * (fiveBitCode(b, 2, i) - 16); }},
    {"q5_1", 32, 24, [](const Block& b, int i) { return b.half(0) * fiveBitCode(b, 4, i) + b.half(2); }},
    {"q8_0", 32, 34, [](const Block& b, int i) { return b.half(0) * b.signedByte(2 + i); }},
    {"q8_1", 32, 36, [](const Block& b, int i) { return b.half(0) * b.signedByte(4 + i); }},
    {"q2_k", 256, 84,
     [](const Block& b, int i) {
         const auto nibble = [&](int which) { return float(b.field(0, 4, 16, 16 * which + i / 16)); };
         return b.half(80) * nibble(0) * float(b.field(16, 2, 32, i)) - b.half(82) * nibble(1);
     }},
    {"q3_k", 256, 110,
     [](const Block& b, int i) {
         const int scale = b.field(96, 4, 8, i / 16) + 16 * b.field(104, 2, 4, i / 16) - 32;
         return b.half(108) * float(scale) * float(b.field(32, 2, 32, i) + 4 * b.field(0, 1, 32, i) - 4);
     }},
    {"q4_k", 256, 144, [](const Block& b, int i) { return withScaleAndMinimum(b, i, b.field(16, 4, 32, i)); }},
    {"q5_k", 256, 176,
     [](const Block& b, int i) {
         return withScaleAndMinimum(b, i, b.field(48, 4, 32, i) + 16 * b.field(16, 1, 32, i));
     }},
    {"q6_k", 256, 210,
     [](const Block& b, int i) {
         return b.half(208) * b.signedByte(192 + i / 16) *
                float(b.field(0, 4, 64, i) + 16 * b.field(128, 2, 32, i) - 32);
     }},
    {"q8_k", 256, 292, [](const Block& b, int i) { return b.real(DType::F32, 0) * b.signedByte(4 + i); }},
    {"iq4_nl", 32, 18, [](const Block& b, int i) { return b.half(0) * nonLinearLevel(b.field(2, 4, 16, i)); }},
    {"iq4_xs", 256, 136,
     [](const Block& b, int i) {
         const int scale = b.field(4, 4, 1, i / 32) + 16 * b.field(2, 2, 1, i / 32) - 32;
         return b.half(0) * float(scale) * nonLinearLevel(b.field(8, 4, 16, i));
     }},
    {"tq1_0", 256, 54, ternaryWeight},
    {"tq2_0", 256, 66, [](const Block& b, int i) { return b.half(64) * float(b.field(0, 2, 32, i) - 1); }},
    {"mxfp4", 32, 17,
     [](const Block& b, int i) {
         return std::ldexp(1.0F, b.byte(0) - 128) * doubledFourBitFloat(b.field(1, 4, 16, i));
     }},
    {"nvfp4", 64, 36, scaledFourBitFloat},
};

}  // namespace

Tensor decodeWeightBlocks(const Tensor& bytes, std::string_view layout, const Shape& shape) {
    const Layout* found = std::ranges::find(layouts, layout, &Layout::name);
    if (found == std::end(layouts)) {
        fail(ErrorKind::Unsupported, "the block layout '{}' is not supported", printable(layout));
    }
    requireType(bytes, DType::U8, "the packed data");
    const std::int64_t blocks = elementCount(shape) / found->elements;
    static_cast<void>(exactQuotient(shape.empty() ? 1 : shape.back(), found->elements, "the size of a block"));
    requireShape(bytes, {checkedMultiply(blocks, found->bytes)}, "the packed data");
    Tensor result = Tensor::uninitialized(DType::F32, shape);
    const std::span<float> weights = result.mutableData<float>();
    parallelFor(blocks, grainFor(found->elements), [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t at = begin; at < end; ++at) {
            const Block block(&bytes.data<std::uint8_t>()[at * found->bytes]);
            for (int i = 0; i < found->elements; ++i) {
                weights[at * found->elements + i] = found->element(block, i);
            }
        }
    });
    return result;
}

}  // namespace graphstep::kernels

#include "executors/kernels/coded.h"

#include <array>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

constexpr std::int64_t piece = 1024;

void requireCodes(const Tensor& codes) {
    if (!isInteger(codes.dtype()) || bitWidth(codes.dtype()) > 32) {
        fail(ErrorKind::InvalidValue, "quantised data must be integers of up to 32 bits; found {}", describe(codes));
    }
}

void load(const Tensor& codes, std::int64_t at, std::span<std::int64_t> values) {
    convertElements(codes.dtype(), codes.bytes() + at * elementSize(codes.dtype()), DType::I64, values.data(),
                    std::ssize(values));
}

/// `fill(at, values)` gives the centred codes from that position on, `length` at a time or fewer.
Tensor build(const Shape& shape, const Coding& coding, std::int64_t length,
             const std::function<void(std::int64_t, std::span<std::int64_t>)>& fill) {
    Tensor result = Tensor::uninitialized(coding.type, shape);
    requireCodes(result);
    if (result.size() == 0) {
        return result;
    }
    const std::int64_t lowest = coding.nearest(coding.floor) - coding.zero;
    const std::int64_t highest = coding.nearest(coding.ceiling) - coding.zero;
    parallelFor(ceilDivide(result.size(), length), grainFor(length), [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::int64_t> buffer(length);
        for (std::int64_t at = begin * length; at < end * length; at += length) {
            const std::span values = std::span(buffer).first(std::min(length, result.size() - at));
            fill(at, values);
            for (std::int64_t& value : values) {
                value = std::min(std::max(value, lowest), highest) + coding.zero;
            }
            convertElements(DType::I64, values.data(), coding.type,
                            result.mutableBytes() + at * elementSize(coding.type), std::ssize(values));
        }
    });
    return result;
}

}  // namespace

std::int64_t roundedAway(double x) {
    return std::isnan(x) ? 0 : std::llround(std::clamp(x, -0x1p62, 0x1p62));
}

std::int64_t Coding::nearest(float real) const {
    return std::clamp(roundedAway(real / scale) + zero, lowestInteger(type), std::int64_t(highestInteger(type)));
}

hot::CodeRange Coding::range() const {
    return {std::int32_t(zero), std::int32_t(nearest(floor)), std::int32_t(nearest(ceiling))};
}

Tensor Coded::centred(DType type) const {
    requireCodes(codes);
    const Tensor wide = convert(codes, type);
    return zero == 0 ? wide : subtract(wide, scalarLike(wide, double(zero)));
}

Tensor encode(const Tensor& centred, const Coding& result) {
    requireInteger(centred, "the sums");
    return build(centred.shape(), result, piece,
                 [&](std::int64_t at, std::span<std::int64_t> values) { load(centred, at, values); });
}

Tensor mapCodes(const Coded& x, const Coding& result, const std::function<std::int64_t(std::int64_t)>& function) {
    requireCodes(x.codes);
    std::vector<std::int64_t> table(bitWidth(x.codes.dtype()) == 8 && x.codes.size() > 256 ? 256 : 0);
    const std::int64_t first = lowestInteger(x.codes.dtype());
    for (std::int64_t i = 0; i < std::ssize(table); ++i) {
        table[i] = function(first + i - x.zero);
    }
    return build(x.codes.shape(), result, piece, [&](std::int64_t at, std::span<std::int64_t> values) {
        load(x.codes, at, values);
        for (std::int64_t& value : values) {
            value = table.empty() ? function(value - x.zero) : table[value - first];
        }
    });
}

Tensor mapCodes(const Coded& a, const Coded& b, const Coding& result,
                const std::function<std::int64_t(std::int64_t, std::int64_t)>& function) {
    for (const Tensor* codes : {&a.codes, &b.codes}) {
        requireCodes(*codes);
        requireInRange(bitWidth(codes->dtype()), 1, 16, "the bits of a quantised operand");
    }
    const Shape shape = broadcastShapes(a.codes.shape(), b.codes.shape());
    const Tensor left = broadcastTo(a.codes, shape);
    const Tensor right = broadcastTo(b.codes, shape);
    return build(shape, result, piece, [&](std::int64_t at, std::span<std::int64_t> values) {
        std::array<std::int64_t, piece> others{};
        load(left, at, values);
        load(right, at, std::span(others).first(values.size()));
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = function(values[i] - a.zero, others[i] - b.zero);
        }
    });
}

Tensor mapRows(const Coded& x, const Coding& result, const std::function<void(std::span<std::int64_t>)>& function) {
    requireInteger(x.codes, "quantised data");
    requireRankAtLeast(x.codes, 1, "the data");
    return build(x.codes.shape(), result, x.codes.dim(-1), [&](std::int64_t at, std::span<std::int64_t> values) {
        load(x.codes, at, values);
        for (std::int64_t& value : values) {
            value -= x.zero;
        }
        function(values);
    });
}

}  // namespace graphstep::kernels

#include "executors/kernels/fixed_point.h"

#include <bit>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

using Wide = __int128;

/// Applies `function(value, position)` to each element, and wraps the results to `type`.
template <typename F>
Tensor mapIntegers(const Tensor& x, DType type, F function) {
    Tensor result = Tensor::uninitialized(type, x.shape());
    parallelFor(x.size(), grainFor(4), [&](std::int64_t begin, std::int64_t end) {
        std::vector<std::int64_t> chunk(end - begin);
        convertElements(x.dtype(), x.bytes() + begin * elementSize(x.dtype()), DType::I64, chunk.data(), end - begin);
        for (std::int64_t i = begin; i < end; ++i) {
            chunk[i - begin] = function(chunk[i - begin], i);
        }
        convertElements(DType::I64, chunk.data(), type, result.mutableBytes() + begin * elementSize(type), end - begin);
    });
    return result;
}

std::int64_t saturate(Wide value, DType type) {
    return std::int64_t(std::clamp<Wide>(value, lowestInteger(type), highestInteger(type)));
}

Wide scale(Wide value, std::int64_t multiplier, std::int64_t shift, bool roundTwice) {
    Wide half = Wide{1} << (shift - 1);
    if (roundTwice && shift > 31) {
        half += value >= 0 ? 1 << 30 : -(1 << 30);
    }
    return (value * multiplier + half) >> shift;
}

std::uint64_t maskOf(DType type) {
    return ~std::uint64_t{0} >> (64 - bitWidth(type));
}

/// The two inputs on either side of each output of an axis, and how far past the first it lies, in 1 / up.
struct Neighbours {
    Shape before;
    Shape after;
    Shape distance;
};

Neighbours neighboursOf(const RationalAxis& axis, std::int64_t inputExtent) {
    Neighbours neighbours;
    for (std::int64_t i = 0; i < axis.extent; ++i) {
        const std::int64_t position = i * axis.down + axis.offset;
        const std::int64_t before = floorDivide(position, axis.up);
        neighbours.before.push_back(std::clamp<std::int64_t>(before, 0, inputExtent - 1));
        neighbours.after.push_back(std::clamp<std::int64_t>(before + 1, 0, inputExtent - 1));
        neighbours.distance.push_back(position - before * axis.up);
    }
    return neighbours;
}

Tensor resizeAxis(const Tensor& data, std::int64_t axis, const RationalAxis& geometry, RationalSampling sampling) {
    Neighbours at = neighboursOf(geometry, requireInRange(data.dim(axis), 1, largestParameter, "the input's extent"));
    const auto pick = [&](const Shape& indices) { return gather(data, Tensor::vector(indices), {.axis = axis}); };
    if (sampling == RationalSampling::Nearest) {
        for (std::int64_t i = 0; i < geometry.extent; ++i) {
            at.before[i] = 2 * at.distance[i] >= geometry.up ? at.after[i] : at.before[i];
        }
        return pick(at.before);
    }
    const Tensor whole = scalarLike(data, double(geometry.up));
    Tensor far = alongAxis(convert(Tensor::vector(at.distance), data.dtype()), axis, 4);
    Tensor near = subtract(whole, far);
    if (isFloat(data.dtype())) {
        far = divide(far, whole);
        near = divide(near, whole);
    }
    return add(multiply(pick(at.before), near), multiply(pick(at.after), far));
}

}  // namespace

Tensor withoutSign(const Tensor& x) {
    requireInteger(x, "the input");
    const std::uint64_t mask = maskOf(x.dtype());
    return mapIntegers(x, DType::I64, [&](std::int64_t value, std::int64_t) { return std::int64_t(value & mask); });
}

Tensor rescale(const Tensor& x, const RescaleOptions& options) {
    const std::int64_t channels = options.multipliers.size() == 1 ? 1 : x.dim(-1);
    requireLength(options.multipliers.size(), channels, "the multipliers");
    requireLength(options.shifts.size(), channels, "the shifts");
    for (std::int64_t channel = 0; channel < channels; ++channel) {
        requireInRange(options.multipliers[channel], 0, INT32_MAX, "a multiplier");
        requireInRange(options.shifts[channel], 2, 62, "a shift");
    }
    return mapIntegers(x, options.type, [&](std::int64_t value, std::int64_t i) {
        const Wide scaled = scale(Wide{value} - options.inputZero, options.multipliers[i % channels],
                                  options.shifts[i % channels], options.roundTwice);
        return saturate(scaled + options.outputZero, options.type);
    });
}

Tensor divideByReciprocal(const Tensor& sums, const Tensor& counts, std::int64_t zero, DType type) {
    Shape multipliers;
    Shape shifts;
    for (const std::int64_t count : toVector<std::int64_t>(counts)) {
        const int bits = std::bit_width(std::uint64_t(requireInRange(count, 1, INT32_MAX, "a count") - 1));
        multipliers.push_back((((std::int64_t{1} << 30) + 1) << bits) / count);
        shifts.push_back(30 + bits);
    }
    return mapIntegers(sums, type, [&](std::int64_t sum, std::int64_t i) {
        return saturate(scale(sum, multipliers[i % counts.size()], shifts[i % counts.size()], false) + zero, type);
    });
}

Tensor lookUp(const Tensor& x, const Tensor& table) {
    const Shape entries = toVector<std::int64_t>(table);
    if (x.dtype() == DType::I8) {
        requireLength(entries.size(), 256, "the table");
        return mapIntegers(x, DType::I8, [&](std::int64_t value, std::int64_t) { return entries[value + 128]; });
    }
    requireType(x, DType::I16, "the input");
    requireLength(entries.size(), 513, "the table");
    return mapIntegers(x, DType::I32, [&](std::int64_t value, std::int64_t) {
        const std::int64_t index = (value + 32768) >> 7;
        return entries[index] * 128 + (entries[index + 1] - entries[index]) * (value & 127);
    });
}

Tensor shiftBits(Shift shift, const Tensor& x, const Tensor& counts) {
    requireInteger(x, "the input");
    for (const std::int64_t count : toVector<std::int64_t>(counts)) {
        requireInRange(count, 0, bitWidth(x.dtype()) - 1, "a shift");
    }
    const Shape shape = broadcastShapes(x.shape(), counts.shape());
    const Tensor spread = broadcastTo(convert(counts, DType::U8), shape);
    const std::span<const std::uint8_t> countAt = spread.data<std::uint8_t>();
    const std::uint64_t mask = maskOf(x.dtype());
    return mapIntegers(broadcastTo(x, shape), x.dtype(), [&](std::int64_t value, std::int64_t i) -> std::int64_t {
        const int count = countAt[i];
        switch (shift) {
            case Shift::Left:
                return value << count;
            case Shift::RightLogical:
                return std::int64_t((value & mask) >> count);
            default:
                return (value >> count) + (shift == Shift::RightRounded && count > 0 ? (value >> (count - 1)) & 1 : 0);
        }
    });
}

Tensor countLeadingZeros(const Tensor& x) {
    requireInteger(x, "the input");
    const int width = bitWidth(x.dtype());
    return mapIntegers(x, x.dtype(), [&](std::int64_t value, std::int64_t) {
        return value < 0 ? 0 : width - int(std::bit_width(std::uint64_t(value)));
    });
}

Tensor roundToIntegers(const Tensor& x, DType type) {
    const Tensor rounded = unary(Unary::RoundHalfEven, convert(x, DType::F64));
    return convert(clamp(rounded, double(lowestInteger(type)), double(highestInteger(type))), type);
}

Tensor resizeRational(const Tensor& data, const RationalAxis& rows, const RationalAxis& columns,
                      RationalSampling sampling, DType type) {
    requireRank(data, 4, "the input");
    requireAllocatable(type, {data.dim(0), rows.extent, columns.extent, data.dim(3)});
    const Tensor source = sampling == RationalSampling::Nearest ? data : widen(data);
    return convert(resizeAxis(resizeAxis(source, 1, rows, sampling), 2, columns, sampling), type);
}

}  // namespace graphstep::kernels

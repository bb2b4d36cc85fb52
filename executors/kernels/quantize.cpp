#include "executors/kernels/quantize.h"

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/codes.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// A scale or zero point in a shape that broadcasts to the data.
Tensor spread(const Tensor& parameter, const Tensor& data, const Quantization& quantization, std::string_view role) {
    if (parameter.size() == 1) {
        return parameter.reshaped({});
    }
    const std::int64_t axis = normalizeAxis(quantization.axis, data.rank());
    if (quantization.blockSize == 0) {
        requireShape(parameter, {data.dim(axis)}, role);
        return alongAxis(parameter, axis, data.rank());
    }
    const std::int64_t block = requireInRange(quantization.blockSize, 1, largestParameter, "the block size");
    Shape shape = data.shape();
    shape[axis] = ceilDivide(shape[axis], block);
    requireShape(parameter, shape, role);
    if (data.size() == 0) {
        return Tensor::zeros(parameter.dtype(), {});
    }
    Shape blocks = axisRange(0, data.dim(axis));
    for (std::int64_t& position : blocks) {
        position /= block;
    }
    return pickAlong(parameter, axis, blocks);
}

/// The commonest quantisation: integers of up to 16 bits, float32, and one scale for each long run of elements. It is
/// done in one pass, since the general way spends its time on making the tensors in between.
class RunScales {
public:
    static constexpr std::int64_t piece = 2048;

    static std::optional<RunScales> of(const Tensor& data, const Quantization& quantization, DType integers) {
        const Tensor& scale = quantization.scale;
        const std::optional<Tensor>& zero = quantization.zeroPoint;
        if (!isInteger(integers) || bitWidth(integers) > 16 || scale.dtype() != DType::F32 ||
            quantization.blockSize != 0 || (zero && (zero->dtype() != integers || zero->shape() != scale.shape()))) {
            return std::nullopt;
        }
        const Shape spreadShape = spread(scale, data, quantization, "the scale").shape();
        const std::int64_t run =
            spreadShape.empty()
                ? data.size()
                : elementCount(subShape(data.shape(), normalizeAxis(quantization.axis, data.rank()) + 1));
        constexpr std::int64_t shortestRun = 32;
        if (run < shortestRun) {
            return std::nullopt;
        }
        return RunScales(data.size(), run, toVector<float>(scale),
                         zero ? toVector<float>(*zero) : std::vector<float>(scale.size()));
    }

    /// Calls visit(first, count, scale, zeroPoint) in parallel, for at most `piece` elements at a time.
    template <typename F>
    void forEach(F visit) const {
        parallelFor(size_, 16 * piece, [&](std::int64_t at, std::int64_t end) {
            while (at < end) {
                const std::int64_t count = std::min({piece, end - at, run_ - at % run_});
                const std::size_t channel = at / run_ % scales_.size();
                visit(at, count, scales_[channel], zeros_[channel]);
                at += count;
            }
        });
    }

private:
    RunScales(std::int64_t size, std::int64_t run, std::vector<float> scales, std::vector<float> zeros)
        : size_(size), run_(run), scales_(std::move(scales)), zeros_(std::move(zeros)) {}

    std::int64_t size_;
    std::int64_t run_;
    std::vector<float> scales_;
    std::vector<float> zeros_;
};

hot::CodeRange rangeOf(DType target, std::int32_t zero) {
    return {zero, std::int32_t(lowestInteger(target)), std::int32_t(highestInteger(target))};
}

Tensor quantizeRuns(const Tensor& data, const RunScales& runs, DType target) {
    Tensor result = Tensor::uninitialized(target, data.shape());
    runs.forEach([&](std::int64_t at, std::int64_t count, float scale, float zero) {
        hot::quantize(&data.data<float>()[at], scale, rangeOf(target, std::int32_t(zero)),
                      &result.mutableData<std::uint8_t>()[at], count);
    });
    return result;
}

Tensor dequantizeRuns(const Tensor& data, const RunScales& runs) {
    Tensor result = Tensor::uninitialized(DType::F32, data.shape());
    runs.forEach([&](std::int64_t at, std::int64_t count, float scale, float zero) {
        float* real = &result.mutableData<float>()[at];
        convertElements(data.dtype(), data.bytes() + at * elementSize(data.dtype()), DType::F32, real, count);
        hot::rescale(real, zero, scale, -0.0F, real, count);  // Adding minus zero changes no product, not even a zero.
    });
    return result;
}

Tensor roundAndSaturate(const Tensor& real, const std::optional<Tensor>& zeroPoint, DType target) {
    Tensor steps = convert(unary(Unary::RoundHalfEven, real), bitWidth(target) > 16 ? DType::F64 : DType::F32);
    if (zeroPoint) {
        steps = add(steps, convert(*zeroPoint, steps.dtype()));
    }
    return convert(clamp(steps, double(lowestInteger(target)), double(highestInteger(target))), target);
}

template <int Bits>
void unpackBytes(const std::uint8_t* in, std::uint8_t* out, std::int64_t count) {
    constexpr int fields = 8 / Bits;
    for (std::int64_t i = 0; i < count; ++i) {
        const int byte = in[i];
        for (int field = 0; field < fields; ++field) {
            out[i * fields + field] = (byte >> (field * Bits)) & ((1 << Bits) - 1);
        }
    }
}

}  // namespace

Tensor quantize(const Tensor& data, const Quantization& quantization, const QuantizeOptions& options) {
    if (const auto runs = RunScales::of(data, quantization, options.target);
        runs && data.dtype() == DType::F32 && options.precision == DType::F32 && elementSize(options.target) == 1) {
        return quantizeRuns(data, *runs, options.target);
    }
    const Tensor scale = spread(convert(quantization.scale, options.precision), data, quantization, "the scale");
    const Tensor real = widen(divide(convert(data, options.precision), scale));
    std::optional<Tensor> zeroPoint;
    if (quantization.zeroPoint) {
        requireType(*quantization.zeroPoint, options.target, "the zero point");
        zeroPoint = spread(*quantization.zeroPoint, data, quantization, "the zero point");
    }
    if (isInteger(options.target)) {
        return roundAndSaturate(real, zeroPoint, options.target);
    }
    return convert(zeroPoint ? add(real, convert(*zeroPoint, real.dtype())) : real, options.target,
                   {.saturate = options.saturate});
}

Tensor dequantize(const Tensor& data, const Quantization& quantization, DType result) {
    requireFloat(quantization.scale, "the scale");
    if (const auto runs = RunScales::of(data, quantization, data.dtype()); runs && result == DType::F32) {
        return dequantizeRuns(data, *runs);
    }
    const DType real = realType(result);
    const DType exact = isInteger(data.dtype()) && bitWidth(data.dtype()) > 16 ? DType::I64 : real;
    Tensor steps = convert(data, exact);
    if (quantization.zeroPoint) {
        requireType(*quantization.zeroPoint, data.dtype(), "the zero point");
        steps = subtract(steps, spread(convert(*quantization.zeroPoint, exact), data, quantization, "the zero point"));
    }
    const Tensor scale = spread(convert(quantization.scale, real), data, quantization, "the scale");
    return convert(multiply(convert(steps, real), scale), result);
}

Quantization fittedQuantization(const Tensor& data) {
    requireFloat(data, "the data");
    const Shape axes = axisRange(0, data.rank());
    const float lowest = smallerOf(0.0F, toScalar<float>(reduce(Reduction::Min, data, axes, false)));
    const float highest = largerOf(0.0F, toScalar<float>(reduce(Reduction::Max, data, axes, false)));
    const float scale = highest == lowest ? 1 : (highest - lowest) / 255;
    return {Tensor::scalar(scale), roundAndSaturate(Tensor::scalar(-lowest / scale), std::nullopt, DType::U8)};
}

Tensor withoutZeroPoint(const Tensor& data, const std::optional<Tensor>& zeroPoint) {
    requireInteger(data, "quantised data");
    if (!zeroPoint) {
        return convert(data, DType::I32);
    }
    requireType(*zeroPoint, data.dtype(), "the zero point");
    requireBroadcastsTo(*zeroPoint, data.shape(), "the zero point");
    if (std::ranges::count(toVector<std::int64_t>(*zeroPoint), 0) == zeroPoint->size()) {
        return convert(data, DType::I32);
    }
    // Float32 holds narrow integers exactly, and is the type with vectorised loops.
    const DType exact = bitWidth(data.dtype()) <= 16 ? DType::F32 : DType::I64;
    return convert(subtract(convert(data, exact), convert(*zeroPoint, exact)), DType::I32);
}

Tensor requantize(const Tensor& sums, const Tensor& multiplier, const Tensor& zeroPoint) {
    requireBroadcastsTo(multiplier, sums.shape(), "the scales");
    requireBroadcastsTo(zeroPoint, sums.shape(), "the output zero point");
    const Tensor factors = convert(multiplier, DType::F32);
    if (const DType type = zeroPoint.dtype();
        sums.dtype() == DType::I32 && zeroPoint.size() == 1 && isByteInteger(type)) {
        Tensor result = Tensor::uninitialized(type, sums.shape());
        const hot::CodeRange range = rangeOf(type, toScalar<std::int32_t>(zeroPoint));
        forEachRun(sums.shape(), {broadcastStrides(factors.shape(), sums.shape())}, [&](const Run& run) {
            hot::requantize(&sums.data<std::int32_t>()[run.position],
                            {&factors.data<float>()[run.offset[0]], run.step[0] == 0}, range,
                            &result.mutableData<std::uint8_t>()[run.position], run.length);
        });
        return result;
    }
    const Tensor real = multiply(convert(sums, DType::F32), factors);
    if (!isInteger(zeroPoint.dtype())) {
        return convert(add(real, convert(zeroPoint, DType::F32)), zeroPoint.dtype());
    }
    return roundAndSaturate(real, zeroPoint, zeroPoint.dtype());
}

Tensor unpackFields(const Tensor& bytes, std::int64_t bits) {
    requireType(bytes, DType::U8, "packed data");
    requireRankAtLeast(bytes, 1, "packed data");
    const std::int64_t fields = exactQuotient(8, bits, "the number of bits");
    Shape shape = bytes.shape();
    shape.back() = checkedMultiply(shape.back(), fields);
    Tensor result = Tensor::uninitialized(DType::U8, shape);
    const std::uint8_t* in = bytes.data<std::uint8_t>().data();
    std::uint8_t* out = result.mutableData<std::uint8_t>().data();
    const auto unpack = bits == 1   ? unpackBytes<1>
                        : bits == 2 ? unpackBytes<2>
                        : bits == 4 ? unpackBytes<4>
                                    : unpackBytes<8>;
    parallelFor(bytes.size(), grainFor(1),
                [=](std::int64_t begin, std::int64_t end) { unpack(in + begin, out + begin * fields, end - begin); });
    return result;
}

}  // namespace graphstep::kernels

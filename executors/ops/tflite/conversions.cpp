// Between element types, between codes and floats, and between real and complex numbers.
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "executors/kernels/coded_elementwise.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/fourier.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

Tensor sameBytes(const Tensor& tensor, DType type, const Shape& shape) {
    return Tensor::fromBytes(type, shape, {tensor.bytes(), std::size_t(tensor.byteSize())});
}

Values cast(const OpCall& op) {
    return {convert(op.input(0), resultType(op))};
}

/// A narrower type adds a last axis, and a wider one takes it away.
Values bitcast(const OpCall& op) {
    const Tensor& data = op.input(0);
    const DType type = resultType(op);
    for (const DType each : {data.dtype(), type}) {
        if ((!isInteger(each) && !isFloat(each)) || bitWidth(each) < 8) {
            fail(ErrorKind::Unsupported, "the bits of {} cannot be taken for another type's", name(each));
        }
    }
    const int from = bitWidth(data.dtype());
    Shape shape = data.shape();
    if (from > bitWidth(type)) {
        shape.push_back(from / bitWidth(type));
    } else if (from < bitWidth(type)) {
        requireLength(data.dim(-1), bitWidth(type) / from, "the last axis");
        shape.pop_back();
    }
    return {sameBytes(data, type, shape)};
}

Values quantizeOrRecode(const OpCall& op) {
    if (!isFloat(op.input(0).dtype())) {
        return {recode(coded(op), resultCoding(op))};
    }
    const Quantization result = quantizationIn(op, op.node().output(0));
    if (result.blockSize != 0) {
        fail(ErrorKind::Unsupported, "quantising in blocks is not supported");
    }
    return {quantizeAway(op.input(0), result.scale, result.zeroPoint.value_or(Tensor::zeros(resultType(op), {})),
                         result.axis)};
}

Values dequantizeOrWiden(const OpCall& op) {
    return {realInput(op, 0)};
}

/// The reader has made the weight dense.
Values densify(const OpCall& op) {
    return {op.input(0)};
}

struct NudgedRange {
    float step;
    float lowest;
    float highest;
};

/// The range is moved so that zero lies on a step.
NudgedRange nudgedRange(const OpCall& op) {
    const auto lowest = float(op.attribute<double>("min"));
    const auto highest = float(op.attribute<double>("max"));
    if (!(lowest <= 0 && highest >= 0 && lowest < highest)) {
        fail(ErrorKind::InvalidValue, "the range [{}, {}] must hold zero and more", lowest, highest);
    }
    const auto steps = float((1 << requireInRange(op.attribute<std::int64_t>("num_bits"), 1, 16, "num_bits")) - 1);
    const float step = (highest - lowest) / steps;
    const float zero = std::min(std::round(-lowest / step), steps);
    return {step, -zero * step, (steps - zero) * step};
}

Values fakeQuantize(const OpCall& op) {
    const auto [step, lowest, highest] = nudgedRange(op);
    const Tensor& data = floatInput(op);
    const Tensor floor = scalarLike(data, lowest);
    const Tensor steps = scaled(subtract(clamp(data, lowest, highest), floor), 1 / step);
    return {add(scaled(unary(Unary::RoundHalfAway, steps), step), floor)};
}

/// With a last axis for the real and the imaginary part.
Tensor partsOf(const Tensor& numbers) {
    if (!isComplex(numbers.dtype())) {
        fail(ErrorKind::InvalidValue, "complex numbers are needed; found {}", describe(numbers));
    }
    return sameBytes(numbers, numbers.dtype() == DType::C64 ? DType::F32 : DType::F64, joined(numbers.shape(), {2}));
}

template <int Position>
Values part(const OpCall& op) {
    return {sliceAt(partsOf(op.input(0)), -1, Position)};
}

Values magnitude(const OpCall& op) {
    const Tensor parts = partsOf(op.input(0));
    return {convert(reduce(Reduction::L2, convert(parts, DType::F64), {-1}, false), parts.dtype())};
}

Values realFourier(const OpCall& op) {
    const Tensor& signal = op.input(0);
    requireType(signal, DType::F32, "the signal");
    requireRankAtLeast(signal, 2, "the signal");
    const Shape lengths = op.integers(1);
    requireLength(lengths.size(), 2, "the lengths");
    const Tensor rows = fourierTransform(signal.reshaped(joined(signal.shape(), {1})),
                                         {.axis = -2, .length = lengths[1], .oneSided = true});
    const Tensor parts = fourierTransform(rows, {.axis = -3, .length = lengths[0]});
    return {sameBytes(parts, DType::C64, subShape(parts.shape(), 0, signal.rank()))};
}

constexpr OpEntry table[] = {
    row<cast>("CAST", {1, "", "in_data_type out_data_type"}),
    row<bitcast>("BITCAST"),
    row<quantizeOrRecode>("QUANTIZE"),
    row<dequantizeOrWiden>("DEQUANTIZE"),
    row<densify>("DENSIFY"),
    row<fakeQuantize>("FAKE_QUANT", {1, "min max num_bits", "narrow_range=0"}),
    row<part<0>>("REAL"),
    row<part<1>>("IMAG"),
    row<magnitude>("COMPLEX_ABS"),
    row<realFourier>("RFFT2D", {2}),
};

}  // namespace

std::optional<Grid> fakeQuantGrid(const OpCall& op) {
    const NudgedRange range = nudgedRange(op);
    const Tensor lowest = Tensor::scalar(range.lowest);
    const Tensor highest = Tensor::scalar(range.highest);
    return Grid{Tensor::scalar(range.step), lowest, highest, lowest, highest};
}

OpFamily conversionOps() {
    return table;
}

}  // namespace graphstep::tfliteops

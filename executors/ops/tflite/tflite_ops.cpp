#include "executors/ops/tflite/tflite_ops.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/formats/tflite/tflite_dialect.h"
#include "core/graph/value_meaning.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

std::vector<OpFamily> families() {
    return {controlOps(), conversionOps(), detectionOps(), elementwiseOps(), indexingOps(),
            layerOps(),   movementOps(),   recurrentOps(), reductionOps()};
}

using Bounds = std::pair<float, float>;
constexpr Bounds unbounded{-INFINITY, INFINITY};

/// LiteRT's layers ignore a fused TANH or SIGN_BIT, which is hardly what a file means by them, so those are refused.
Bounds fusedBounds(const OpCall& op) {
    return op.choice<Bounds>(
        "fused_activation_function",
        {{"NONE", unbounded}, {"RELU", {0, INFINITY}}, {"RELU6", {0, 6}}, {"RELU_N1_TO_1", {-1, 1}}});
}

}  // namespace

constinit const OperatorSet operators{
    .dialect = &tfliteformat::dialect, .families = families, .floatGrid = fakeQuantGrid};

Values asDeclared(const OpCall& op, Values results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
        if (const DType type = results[i].tensor().dtype(); op.wantsOutput(i) && type != resultType(op, i)) {
            fail(ErrorKind::InvalidValue, "these inputs give {}, and output {} is declared as {}", name(type), i,
                 name(resultType(op, i)));
        }
    }
    return results;
}

DType resultType(const OpCall& op, std::size_t index) {
    return op.declaredOutput(index).dtype;
}

bool isCoded(const OpCall& op, std::size_t index) {
    const DType type = op.input(index).dtype();
    return isInteger(type) && bitWidth(type) <= 16 && op.graph().value(op.node().input(index)).quantization;
}

Quantization quantizationIn(const OpCall& op, ValueId id) {
    if (id == noValue) {
        fail(ErrorKind::InvalidValue, "a quantised operand is needed, but it is not connected");
    }
    const ValueInfo& value = op.graph().value(id);
    std::optional<Quantization> quantization = storedQuantizationOf(value);
    if (!quantization) {
        fail(ErrorKind::InvalidValue, "'{}' is {} with no scale, and this mix of types needs one", value.name(),
             name(value.declared.dtype));
    }
    return *std::move(quantization);
}

Coding codingOf(const OpCall& op, ValueId id) {
    const Quantization quantization = quantizationIn(op, id);
    const ValueInfo& value = op.graph().value(id);
    if (quantization.scale.size() != 1) {
        fail(ErrorKind::Unsupported, "'{}' has {} scales, and only one is supported here", value.name(),
             quantization.scale.size());
    }
    requireInRange(bitWidth(value.declared.dtype), 1, 32, "the bits of a quantised operand");
    return {value.declared.dtype, toScalar<float>(quantization.scale),
            quantization.zeroPoint ? toScalar<std::int64_t>(*quantization.zeroPoint) : 0};
}

Coded coded(const OpCall& op, std::size_t index) {
    const Tensor& codes = op.input(index);
    const Coding coding = codingOf(op, op.node().input(index));
    requireType(codes, coding.type, "a quantised operand");
    return {codes, coding.scale, coding.zero};
}

Coding resultCoding(const OpCall& op) {
    Coding coding = codingOf(op, op.node().output(0));
    std::tie(coding.floor, coding.ceiling) = fusedBounds(op);
    return coding;
}

Tensor realInput(const OpCall& op, std::size_t index) {
    const Tensor& stored = op.input(index);
    return isFloat(stored.dtype()) ? convert(stored, DType::F32)
                                   : dequantize(stored, quantizationIn(op, op.node().input(index)));
}

const Tensor& floatInput(const OpCall& op, std::size_t index) {
    const Tensor& tensor = op.input(index);
    if (!isFloat(tensor.dtype())) {
        fail(ErrorKind::Unsupported, "input {} is {}, and only floats are supported here", index, describe(tensor));
    }
    return tensor;
}

const Tensor& plainInput(const OpCall& op, std::size_t index) {
    if (isCoded(op, index)) {
        fail(ErrorKind::Unsupported, "input {} is quantised, which is not supported here", index);
    }
    return op.input(index);
}

const Tensor& indicesInput(const OpCall& op, std::size_t index) {
    const Tensor& indices = op.input(index);
    requireInteger(indices, "the indices");
    const auto least = toScalar<std::int64_t>(reduce(Reduction::Min, indices, axisRange(0, indices.rank()), false));
    if (indices.size() > 0 && least < 0) {
        fail(ErrorKind::InvalidValue, "index {} is negative, and TFLite does not count from the end", least);
    }
    return indices;
}

Tensor activated(const OpCall& op, const Tensor& result) {
    const Bounds bounds = fusedBounds(op);
    return bounds == unbounded ? result : clamp(result, bounds.first, bounds.second);
}

}  // namespace graphstep::tfliteops

#include <functional>

#include "executors/kernels/convolution.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

// From inputs `scale` and `scale + 1`.
Quantization quantizationAt(const OpCall& op, std::size_t scale) {
    return {op.input(scale), inputIfGiven(op, scale + 1), intAttribute(op, "axis", 1),
            intAttribute(op, "block_size", 0)};
}

Values quantizeLinearOp(const OpCall& op) {
    const DType scaleType = op.input(1).dtype();
    const DType precision = scaleType == DType::F16 || scaleType == DType::BF16 ? scaleType : DType::F32;
    return {quantize(op.input(0), quantizationAt(op, 1),
                     {.target = typeAttribute(op, "output_dtype", op.hasInput(2) ? op.input(2).dtype() : DType::U8),
                      .precision = typeAttribute(op, "precision", precision),
                      .saturate = flagAttribute(op, "saturate", true)})};
}

Values dequantizeLinearOp(const OpCall& op) {
    return {dequantize(op.input(0), quantizationAt(op, 1), typeAttribute(op, "output_dtype", op.input(1).dtype()))};
}

Values dynamicQuantizeLinearOp(const OpCall& op) {
    const Quantization fitted = fittedQuantization(op.input(0));
    return {quantize(op.input(0), fitted, {}), fitted.scale, *fitted.zeroPoint};
}

// A scale or zero point in a shape that broadcasts: a vector lies along `axis` of a tensor of rank `rank`.
Tensor along(const Tensor& parameter, std::int64_t axis, std::int64_t rank) {
    if (parameter.size() == 1) {
        return parameter.reshaped({});
    }
    return parameter.rank() == 1 ? alongAxis(parameter, axis, rank) : parameter;
}

Tensor scaleInput(const OpCall& op, std::size_t index, std::int64_t axis = -1, std::int64_t rank = 1) {
    return along(convert(floatInput(op, index), DType::F32), axis, rank);
}

Factor factorAt(const OpCall& op, std::size_t data, std::size_t zeroPoint, std::int64_t axis) {
    const Tensor& x = op.input(data);
    return {x, op.hasInput(zeroPoint) ? std::optional(along(op.input(zeroPoint), axis, x.rank())) : std::nullopt};
}

Values matMulIntegerOp(const OpCall& op) {
    requireInteger(op.input(0), "A");
    return {matMul(factorAt(op, 0, 2, -2), factorAt(op, 1, 3, -1))};
}

Values qLinearMatMulOp(const OpCall& op) {
    const Tensor sums = matMul(factorAt(op, 0, 2, -2), factorAt(op, 3, 5, -1));
    const Tensor multiplier = divide(multiply(scaleInput(op, 1, -2, 2), scaleInput(op, 4)), scaleInput(op, 6, -2, 2));
    return {requantize(sums, multiplier, along(op.input(7), -2, 2))};
}

Values convIntegerOp(const OpCall& op) {
    requireInteger(op.input(0), "x");
    return {
        convolve(factorAt(op, 0, 2, 1), factorAt(op, 1, 3, 0), nullptr, {windowOf(op), intAttribute(op, "group", 1)})};
}

Tensor toChannelsFirst(const OpCall& op, const Tensor& x) {
    return flagAttribute(op, "channels_last") ? moveAxis(x, -1, 1) : x;
}

Tensor fromChannelsFirst(const OpCall& op, const Tensor& x) {
    return flagAttribute(op, "channels_last") ? moveAxis(x, 1, -1) : x;
}

Values qLinearConvOp(const OpCall& op) {
    Factor data = factorAt(op, 0, 2, 1);
    data.values = toChannelsFirst(op, data.values);
    const Tensor sums =
        convolve(data, factorAt(op, 3, 5, 0), op.optionalInput(8), {windowOf(op), intAttribute(op, "group", 1)});
    const auto scale = [&](std::size_t index) { return scaleInput(op, index, 1, sums.rank()); };
    const Tensor multiplier = divide(multiply(scale(1), scale(4)), scale(6));
    return {fromChannelsFirst(op, requantize(sums, multiplier, along(op.input(7), 1, sums.rank())))};
}

Values qGemmOp(const OpCall& op) {
    requireRank(op.input(0), 2, "A");
    requireRank(op.input(3), 2, "B");
    const MatMulOptions options{flagAttribute(op, "transA"), flagAttribute(op, "transB")};
    const Tensor product = matMul(factorAt(op, 0, 2, 0), factorAt(op, 3, 5, options.transposeB ? 0 : 1), options);
    const Tensor sums = plusOptionalInput(product, op, 6);
    const Tensor scale = multiply(scaled(scaleInput(op, 1), realAttribute(op, "alpha", 1)), scaleInput(op, 4));
    if (!op.hasInput(7)) {
        return {multiply(convert(sums, DType::F32), scale)};
    }
    return {requantize(sums, divide(scale, scaleInput(op, 7)), along(op.input(8), -1, 1))};
}

Values matMulIntegerToFloatOp(const OpCall& op) {
    const Tensor sums = convert(matMul(factorAt(op, 0, 4, -2), factorAt(op, 1, 5, -1)), DType::F32);
    const Tensor product = multiply(sums, multiply(scaleInput(op, 2), scaleInput(op, 3)));
    return {convert(plusOptionalInput(product, op, 6), op.input(2).dtype())};
}

Values dynamicQuantizeMatMulOp(const OpCall& op) {
    const Quantization fitted = fittedQuantization(op.input(0));
    const Factor a{quantize(op.input(0), fitted, {}), fitted.zeroPoint};
    const Tensor sums = convert(matMul(a, factorAt(op, 1, 3, -1)), DType::F32);
    return {plusOptionalInput(multiply(sums, multiply(fitted.scale, scaleInput(op, 2))), op, 4)};
}

// Each of the remaining QLinear operators is its float namesake between a dequantisation and a quantisation.

Tensor realInput(const OpCall& op, std::size_t index) {
    requireSingleElement(op.input(index + 1));
    return dequantize(op.input(index), quantizationAt(op, index + 1));
}

Values storedAs(const OpCall& op, const Tensor& real, std::size_t scale, std::size_t typeOf = 0) {
    requireSingleElement(op.input(scale));
    requireInteger(op.input(typeOf), "quantised data");
    return {quantize(real, quantizationAt(op, scale), {.target = op.input(typeOf).dtype()})};
}

template <Binary Operation>
Values qLinearBinaryOp(const OpCall& op) {
    return storedAs(op, binary(Operation, realInput(op, 0), realInput(op, 3)), 6);
}

template <Unary Function>
Values qLinearUnaryOp(const OpCall& op) {
    return storedAs(op, unary(Function, realInput(op, 0), realAttribute(op, "alpha", 0.01F)), 3);
}

Values qLinearSoftmaxOp(const OpCall& op) {
    const Tensor x = realInput(op, 0);
    const std::int64_t axis = intAttribute(op, "axis", -1);
    const bool flattens = intAttribute(op, "opset", 13) < 13;
    return storedAs(op, flattens ? softmax(flatten(x, axis), 1).reshaped(x.shape()) : softmax(x, axis), 3);
}

Values qLinearAveragePoolOp(const OpCall& op) {
    const auto padding =
        flagAttribute(op, "count_include_pad") ? PaddingInAverage::Included : PaddingInAverage::Excluded;
    return storedAs(
        op, fromChannelsFirst(op, averagePool(toChannelsFirst(op, realInput(op, 0)), windowOf(op), padding)), 3);
}

Values qLinearGlobalAveragePoolOp(const OpCall& op) {
    const Tensor x = toChannelsFirst(op, realInput(op, 0));
    return storedAs(op, fromChannelsFirst(op, reduce(Reduction::Mean, x, axisRange(2, x.rank()), true)), 3);
}

Values qLinearReduceMeanOp(const OpCall& op) {
    const auto axes = op.attribute<Shape>("axes", axisRange(0, op.input(0).rank()));
    return storedAs(op, reduce(Reduction::Mean, realInput(op, 0), axes, flagAttribute(op, "keepdims", true)), 3);
}

Values qLinearConcatOp(const OpCall& op) {
    std::vector<Tensor> parts;
    for (std::size_t index = 2; index < op.inputCount(); index += 3) {
        parts.push_back(realInput(op, index));
    }
    return storedAs(op, concat(parts, intAttribute(op, "axis")), 0, 2);
}

Values qLinearWhereOp(const OpCall& op) {
    return storedAs(op, select(op.input(0), realInput(op, 1), realInput(op, 4)), 7, 1);
}

// The first `count` fields of each row of packed bytes.
Tensor fieldsOf(const Tensor& packed, std::int64_t bits, std::int64_t count) {
    return slice(unpackFields(packed, bits), {{-1, 0, count}});
}

// Of a packed weight: its real values, or the distance from each to the next that could be stored.
enum class Part { Real, Step };

// The scales and zero points come in the compute type of `type`.
BlockMatrix nBitsMatrix(const OpCall& op, DType type) {
    BlockMatrix matrix{.codes = op.input(1),
                       .depth = requireInRange(intAttribute(op, "K"), 1, largestParameter, "K"),
                       .bits = requireInRange(intAttribute(op, "bits", 4), 2, 8, "bits"),
                       .blockSize = requireInRange(intAttribute(op, "block_size"), 1, largestParameter, "block_size")};
    const std::int64_t columns = requireInRange(intAttribute(op, "N"), 1, largestParameter, "N");
    const std::int64_t blocks = ceilDivide(matrix.depth, matrix.blockSize);
    matrix.scales = reshape(widen(op.input(2)), {columns, blocks});
    if (op.hasInput(3)) {
        const Tensor& given = op.input(3);
        const bool packed = given.dtype() == DType::U8;
        matrix.zeros =
            reshape(packed ? convert(fieldsOf(reshape(given, {columns, -1}), matrix.bits, blocks), computeType(type))
                           : widen(given),
                    {columns, blocks});
    }
    return matrix;
}

// [N, K]
Tensor nBitsWeight(const OpCall& op, DType type, Part part) {
    const BlockMatrix matrix = nBitsMatrix(op, type);
    const std::int64_t columns = matrix.scales.dim(0);
    const std::int64_t depth = matrix.depth;
    const Tensor fields =
        convert(reshape(unpackFields(matrix.codes, matrix.bits), joined(matrix.scales.shape(), {matrix.blockSize})),
                computeType(type));
    const Tensor scales = unsqueeze(matrix.scales, {2});
    const Tensor zeros =
        matrix.zeros ? unsqueeze(*matrix.zeros, {2}) : scalarLike(scales, double(1 << (matrix.bits - 1)));
    const auto trimmed = [&](const Tensor& x) { return slice(reshape(x, {columns, -1}), {{1, 0, depth}}); };
    const auto scaledSteps = [&](const Tensor& stored, const Tensor& zero, const Tensor& scale) {
        return part == Part::Real ? multiply(subtract(stored, zero), scale) : broadcastTo(scale, stored.shape());
    };
    if (!op.hasInput(4)) {
        return trimmed(scaledSteps(fields, zeros, scales));
    }
    const Tensor groups = slice(op.input(4), {{0, 0, depth}});
    const auto regrouped = [&](const Tensor& x) {
        return gather(squeeze(broadcastTo(x, scales.shape()), {2}), groups, {.axis = 1});
    };
    return scaledSteps(trimmed(fields), regrouped(zeros), regrouped(scales));
}

Values matMulNBitsOp(const OpCall& op) {
    const Tensor& a = floatInput(op, 0);
    const bool staysPacked = !op.hasInput(4) && computeType(a.dtype()) == DType::F32 &&
                             BlockMatrix::canHold(intAttribute(op, "bits", 4), intAttribute(op, "block_size"));
    const Tensor product = staysPacked ? matMul(widen(a), nBitsMatrix(op, a.dtype()))
                                       : matMul(widen(a), nBitsWeight(op, a.dtype(), Part::Real), {.transposeB = true});
    return {convert(plusOptionalInput(product, op, 5), a.dtype())};
}

// The table of a GatherBlockQuantized, or what `cut` takes from it, which leaves the blocks along `blockAxis`.
Tensor blockTable(const OpCall& op, const std::function<Tensor(const Tensor&)>& cut, std::int64_t blockAxis,
                  Part part) {
    const Tensor& stored = op.input(0);
    const Tensor& scales = floatInput(op, 2);
    const std::int64_t bits = requireInRange(intAttribute(op, "bits", 4), 2, 8, "bits");
    const bool packed = stored.dtype() == DType::U8;
    const Tensor fields = packed ? unpackFields(cut(stored), bits) : cut(stored);
    Quantization quantization{
        .scale = cut(scales), .axis = blockAxis, .blockSize = intAttribute(op, "block_size", 128)};
    if (part == Part::Step) {
        return dequantize(Tensor::filled(fields.dtype(), fields.shape(), 1), quantization);
    }
    if (op.hasInput(3)) {
        quantization.zeroPoint = packed ? fieldsOf(cut(op.input(3)), bits, scales.dim(-1)) : cut(op.input(3));
    } else if (packed) {
        quantization.zeroPoint = Tensor::filled(DType::U8, {}, double(1 << (bits - 1)));
    }
    return dequantize(fields, quantization, scales.dtype());
}

Tensor wholeTable(const OpCall& op, Part part) {
    return blockTable(op, std::identity(), intAttribute(op, "quantize_axis", 1), part);
}

Values gatherBlockQuantizedOp(const OpCall& op) {
    const std::int64_t rank = op.input(0).rank();
    const std::int64_t axis = normalizeAxis(intAttribute(op, "gather_axis", 0), rank);
    const std::int64_t blockAxis = normalizeAxis(intAttribute(op, "quantize_axis", 1), rank);
    const auto picked = [&](const Tensor& x) { return gather(x, op.input(1), {.axis = axis}); };
    if (axis == blockAxis || axis == rank - 1) {
        return {picked(wholeTable(op, Part::Real))};
    }
    // Gathering comes first wherever it can, since the table is far larger than what is taken from it.
    return {blockTable(op, picked, blockAxis + (blockAxis > axis ? op.input(1).rank() - 1 : 0), Part::Real)};
}

constexpr OpEntry table[] = {
    {.name = "ConvInteger", .since = 10, .run = convIntegerOp, .reads = {4, convolutionAttributes}},
    {.name = "DequantizeLinear", .since = 10, .run = dequantizeLinearOp, .reads = {3, "axis block_size output_dtype"}},
    {.name = "DynamicQuantizeLinear", .since = 11, .run = dynamicQuantizeLinearOp},
    {.name = "MatMulInteger", .since = 10, .run = matMulIntegerOp, .reads = {4}},
    {.name = "QLinearConv", .since = 10, .run = qLinearConvOp, .reads = {9, convolutionAttributes}},
    {.name = "QLinearMatMul", .since = 10, .run = qLinearMatMulOp, .reads = {8}},
    {.name = "QuantizeLinear",
     .since = 10,
     .run = quantizeLinearOp,
     .reads = {3, "axis block_size output_dtype precision saturate"}},
    {.domain = microsoftDomain,
     .name = "DequantizeLinear",
     .run = dequantizeLinearOp,
     .reads = {3, "axis block_size output_dtype"}},
    {.domain = microsoftDomain, .name = "DynamicQuantizeMatMul", .run = dynamicQuantizeMatMulOp, .reads = {5}},
    {.domain = microsoftDomain,
     .name = "GatherBlockQuantized",
     .run = gatherBlockQuantizedOp,
     .reads = {4, "bits block_size gather_axis quantize_axis"}},
    {.domain = microsoftDomain, .name = "MatMulIntegerToFloat", .run = matMulIntegerToFloatOp, .reads = {7}},
    {.domain = microsoftDomain,
     .name = "MatMulNBits",
     .run = matMulNBitsOp,
     .reads = {6, "K N bits block_size", "accuracy_level weight_prepacked=0"}},
    {.domain = microsoftDomain, .name = "QGemm", .run = qGemmOp, .reads = {9, "alpha transA transB"}},
    {.domain = microsoftDomain, .name = "QLinearAdd", .run = qLinearBinaryOp<Binary::Add>, .reads = {8}},
    {.domain = microsoftDomain,
     .name = "QLinearAveragePool",
     .run = qLinearAveragePoolOp,
     .reads = {5, "auto_pad ceil_mode channels_last count_include_pad dilations kernel_shape pads strides"}},
    {.domain = microsoftDomain, .name = "QLinearConcat", .run = qLinearConcatOp, .reads = {anyNumber, "axis"}},
    {.domain = microsoftDomain,
     .name = "QLinearConv",
     .run = qLinearConvOp,
     .reads = {9, "auto_pad channels_last dilations group kernel_shape pads strides"}},
    {.domain = microsoftDomain,
     .name = "QLinearGlobalAveragePool",
     .run = qLinearGlobalAveragePoolOp,
     .reads = {5, "channels_last"}},
    {.domain = microsoftDomain,
     .name = "QLinearLeakyRelu",
     .run = qLinearUnaryOp<Unary::LeakyRelu>,
     .reads = {5, "alpha"}},
    {.domain = microsoftDomain, .name = "QLinearMul", .run = qLinearBinaryOp<Binary::Multiply>, .reads = {8}},
    {.domain = microsoftDomain, .name = "QLinearReduceMean", .run = qLinearReduceMeanOp, .reads = {5, "axes keepdims"}},
    {.domain = microsoftDomain, .name = "QLinearSigmoid", .run = qLinearUnaryOp<Unary::Sigmoid>, .reads = {5}},
    {.domain = microsoftDomain, .name = "QLinearSoftmax", .run = qLinearSoftmaxOp, .reads = {5, "axis opset"}},
    {.domain = microsoftDomain, .name = "QLinearWhere", .run = qLinearWhereOp, .reads = {9}},
    {.domain = microsoftDomain,
     .name = "QuantizeLinear",
     .run = quantizeLinearOp,
     .reads = {3, "axis block_size output_dtype precision saturate"}},
};

}  // namespace

UnpackedWeight unpackWeight(const OpCall& op) {
    const auto unpacked = [&](Part part) {
        const bool isProduct = op.node().op == "MatMulNBits";
        return convert(isProduct ? transpose(nBitsWeight(op, op.input(2).dtype(), part), {1, 0}) : wholeTable(op, part),
                       DType::F32);
    };
    // A scale may be negative.
    return {unpacked(Part::Real), unary(Unary::Abs, unpacked(Part::Step))};
}

OpFamily quantizedOps() {
    return table;
}

}  // namespace graphstep::onnxops

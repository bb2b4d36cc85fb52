#include <map>

#include "executors/kernels/convolution.h"
#include "executors/kernels/einsum.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

MatMulOptions transposesOf(const OpCall& op) {
    return {.transposeA = flagAttribute(op, "transA"), .transposeB = flagAttribute(op, "transB")};
}

Values matMulOp(const OpCall& op) {
    return {matMul(op.input(0), op.input(1))};
}

// Not yet rounded to the operands' type.
Tensor gemm(const OpCall& op) {
    const Tensor& a = op.input(0);
    const Tensor& b = op.input(1);
    if (op.version() < 29) {
        requireRank(a, 2, "A");
    }
    requireRank(b, 2, "B");
    requireSameType(a, b);
    Tensor product = scaled(matMul(widen(a), widen(b), transposesOf(op)), realAttribute(op, "alpha", 1));
    const double beta = realAttribute(op, "beta", 1);
    if (!op.hasInput(2) || beta == 0) {
        return product;
    }
    requireSameType(a, op.input(2));
    requireBroadcastsTo(op.input(2), product.shape(), "C");
    return add(product, scaled(widen(op.input(2)), beta));
}

Values gemmOp(const OpCall& op) {
    return {convert(gemm(op), op.input(0).dtype())};
}

/// The rows that choose a group go through its weights together.
Values groupedMatMulOp(const OpCall& op) {
    const Tensor& rows = floatInput(op, 0);
    const Tensor& weights = op.input(1);
    const Tensor& choices = op.input(2);
    requireRank(rows, 2, "the input");
    requireRank(weights, 3, "the weights");
    requireSameType(rows, weights);
    requireShape(choices, {rows.dim(0), choices.dim(-1)}, "group_indices");
    const bool transposed = flagAttribute(op, "transB");
    const std::int64_t width = weights.dim(transposed ? 1 : 2);
    if (op.hasInput(3)) {
        requireShape(op.input(3), {weights.dim(0), width}, "the bias");
    }
    const Shape groups = op.integers(2);
    std::map<std::int64_t, Shape> slotsOfGroup;
    for (std::int64_t slot = 0; slot < std::ssize(groups); ++slot) {
        slotsOfGroup[requireInRange(groups[slot], 0, weights.dim(0) - 1, "a group index")].push_back(slot);
    }
    std::vector<Tensor> products{Tensor::zeros(computeType(rows.dtype()), {0, width})};
    Shape rowOfSlot(groups.size());
    std::int64_t next = 0;
    for (const auto& [group, slots] : slotsOfGroup) {
        Shape sources;
        for (const std::int64_t slot : slots) {
            sources.push_back(slot / choices.dim(1));
            rowOfSlot[slot] = next++;
        }
        const Tensor product = matMul(widen(gather(rows, Tensor::vector(sources), {})),
                                      widen(sliceAt(weights, 0, group)), {.transposeB = transposed});
        products.push_back(op.hasInput(3) ? add(product, widen(sliceAt(op.input(3), 0, group))) : product);
    }
    return {convert(gather(concat(products, 0), Tensor::of(choices.shape(), rowOfSlot), {}), rows.dtype())};
}

Values einsumOp(const OpCall& op) {
    return {einsum(op.attribute<std::string>("equation"), op.inputs())};
}

Values detOp(const OpCall& op) {
    return {determinant(op.input(0))};
}

Tensor conv(const OpCall& op) {
    return convolve(floatInput(op, 0), op.input(1), op.optionalInput(2), {windowOf(op), intAttribute(op, "group", 1)});
}

Values convOp(const OpCall& op) {
    return {conv(op)};
}

/// Depthwise, over the samples that the call before left and then the new ones.
Values causalConvWithStateOp(const OpCall& op) {
    const Tensor& data = floatInput(op, 0);
    const Tensor& weights = op.input(1);
    requireRank(data, 3, "the input");
    requireShape(weights, {data.dim(1), 1, requireInRange(weights.dim(-1), 1, largestParameter, "the kernel size")},
                 "the weights");
    const std::int64_t dilation = requireInRange(intAttribute(op, "dilation", 1), 1, largestParameter, "the dilation");
    const Shape stateShape{data.dim(0), data.dim(1), (weights.dim(2) - 1) * dilation};
    const Tensor past = op.hasInput(3) ? op.input(3) : Tensor::zeros(data.dtype(), stateShape);
    requireShape(past, stateShape, "the past state");
    const Tensor samples = concat({past, data}, 2);
    const Tensor state = slice(samples, {{2, data.dim(2), samples.dim(2)}});
    if (data.size() == 0) {
        return {data, state};
    }
    const std::optional<Tensor> bias = op.hasInput(2) ? std::optional(widen(op.input(2))) : std::nullopt;
    const Tensor sums =
        convolve(widen(samples), widen(weights), bias ? &*bias : nullptr, {{.dilations = {dilation}}, data.dim(1)});
    const bool isActivated = op.choice<bool>("activation", {{"none", false}, {"silu", true}, {"swish", true}});
    return {convert(isActivated ? unary(Unary::Swish, sums) : sums, data.dtype()), state};
}

Values convTransposeOp(const OpCall& op) {
    const Tensor& data = floatInput(op, 0);
    const Shape outputShape = intsAttribute(op, "output_shape");
    const TransposedConvolutionOptions options{
        .window = windowOf(op),
        .groups = intAttribute(op, "group", 1),
        .outputPadding = intsAttribute(op, "output_padding"),
        .outputExtents = std::ssize(outputShape) == data.rank() ? subShape(outputShape, 2) : outputShape};
    return {convolveTransposed(data, op.input(1), op.optionalInput(2), options)};
}

Values col2ImOp(const OpCall& op) {
    Window window = windowOf(op);
    window.kernel = op.integers(2);
    return {columnsToImage(op.input(0), op.integers(1), window)};
}

Unary fusedFunction(const OpCall& op) {
    return op.choice<Unary>("activation", {{"", Unary::Affine},
                                           {"Relu", Unary::Relu},
                                           {"Tanh", Unary::Tanh},
                                           {"Sigmoid", Unary::Sigmoid},
                                           {"LeakyRelu", Unary::LeakyRelu},
                                           {"HardSigmoid", Unary::HardSigmoid},
                                           {"HardSwish", Unary::HardSwish},
                                           {"Elu", Unary::Elu},
                                           {"Selu", Unary::Selu},
                                           {"Softplus", Unary::Softplus},
                                           {"Softsign", Unary::Softsign},
                                           {"ScaledTanh", Unary::ScaledTanh},
                                           {"ThresholdedRelu", Unary::ThresholdedRelu}});
}

Values fusedConvOp(const OpCall& op) {
    const Tensor sum = plusOptionalInput(conv(op), op, 3);
    const auto activation = op.attribute<std::string>("activation", "");
    std::vector<double> parameters = realsAttribute(op, "activation_params");
    if (activation == "Clip" || activation == "HardSigmoid" || activation == "LeakyRelu") {
        requireLength(parameters.size(), activation == "LeakyRelu" ? 1 : 2, "activation_params");
    }
    parameters.resize(2);
    if (activation == "Clip") {
        return {clamp(sum, parameters[0], parameters[1])};
    }
    return {activation.empty() ? sum : unary(fusedFunction(op), sum, parameters[0], parameters[1])};
}

Values fusedGemmOp(const OpCall& op) {
    const Unary function = fusedFunction(op);
    const double beta = realAttribute(op, function == Unary::Selu ? "activation_gamma" : "activation_beta", 0);
    return {convert(unary(function, gemm(op), realAttribute(op, "activation_alpha", 1), beta), op.input(0).dtype())};
}

Values fusedMatMulOp(const OpCall& op) {
    requireSameType(floatInput(op, 0), op.input(1));
    const auto operand = [&](std::size_t index, std::string_view batchFlag) {
        return widen(flagAttribute(op, batchFlag) ? moveAxis(op.input(index), 0, -2) : op.input(index));
    };
    const Tensor product = matMul(operand(0, "transBatchA"), operand(1, "transBatchB"), transposesOf(op));
    return {convert(scaled(product, realAttribute(op, "alpha", 1)), op.input(0).dtype())};
}

constexpr OpEntry table[] = {
    {.name = "CausalConvWithState", .since = 27, .run = causalConvWithStateOp, .reads = {4, "activation dilation"}},
    {.name = "Col2Im", .since = 18, .run = col2ImOp, .reads = {3, "dilations pads strides"}},
    {.name = "Conv", .run = convOp, .reads = {3, convolutionAttributes}},
    {.name = "ConvTranspose",
     .run = convTransposeOp,
     .reads = {3, "auto_pad dilations group kernel_shape output_padding output_shape pads strides"}},
    {.name = "Det", .since = 11, .run = detOp},
    {.name = "Einsum", .since = 12, .run = einsumOp, .reads = {anyNumber, "equation"}},
    {.name = "Gemm", .run = gemmOp, .reads = {3, "alpha beta transA transB", "broadcast<7"}},
    {.name = "GroupedMatMul", .since = 29, .run = groupedMatMulOp, .reads = {4, "transB"}},
    {.name = "MatMul", .run = matMulOp, .reads = {2}},
    {.domain = microsoftDomain,
     .name = "FusedConv",
     .run = fusedConvOp,
     .reads = {4, "activation activation_params auto_pad dilations group kernel_shape pads strides"}},
    {.domain = microsoftDomain,
     .name = "FusedGemm",
     .run = fusedGemmOp,
     .reads = {3, "activation activation_alpha activation_beta activation_gamma alpha beta transA transB"}},
    {.domain = microsoftDomain,
     .name = "FusedMatMul",
     .run = fusedMatMulOp,
     .reads = {2, "alpha transA transB transBatchA transBatchB"}},
    {.domain = microsoftDomain,
     .name = "TransposeMatMul",
     .run = fusedMatMulOp,
     .reads = {2, "alpha transA transB transBatchA transBatchB"}},
};

}  // namespace

OpFamily linearOps() {
    return table;
}

}  // namespace graphstep::onnxops

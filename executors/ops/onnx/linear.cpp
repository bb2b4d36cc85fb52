#include "executors/kernels/convolution.h"
#include "executors/kernels/einsum.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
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
    requireRank(a, 2, "A");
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
    {.name = "Col2Im", .since = 18, .run = col2ImOp},
    {.name = "Conv", .run = convOp},
    {.name = "ConvTranspose", .run = convTransposeOp},
    {.name = "Det", .since = 11, .run = detOp},
    {.name = "Einsum", .since = 12, .run = einsumOp},
    {.name = "Gemm", .run = gemmOp},
    {.name = "MatMul", .run = matMulOp},
    {.domain = microsoftDomain, .name = "FusedConv", .run = fusedConvOp},
    {.domain = microsoftDomain, .name = "FusedGemm", .run = fusedGemmOp},
    {.domain = microsoftDomain, .name = "FusedMatMul", .run = fusedMatMulOp},
    {.domain = microsoftDomain, .name = "TransposeMatMul", .run = fusedMatMulOp},
};

}  // namespace

OpFamily linearOps() {
    return table;
}

}  // namespace graphstep::onnxops

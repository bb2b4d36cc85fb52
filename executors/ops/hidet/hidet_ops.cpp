#include "executors/ops/hidet/hidet_ops.h"

#include "core/formats/hidet/hidet_dialect.h"
#include "executors/kernels/convolution.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/hidet/task_evaluator.h"

namespace graphstep::hidetops {
namespace {

using namespace kernels;
using hidetformat::metadataOf;
using Integers = std::vector<std::int64_t>;

Values byExpression(const OpCall& op) {
    return evaluateTask(hidetformat::parseTask(metadataOf(op.node(), hidetformat::taskKey)), op.inputs());
}

DType resultType(const OpCall& op) {
    const DType declared = op.declaredOutput(0).dtype;
    return declared != DType::Unknown ? declared : op.input(0).dtype();
}

/// Operands may be of mixed types, which meet in the result's.
Tensor operand(const OpCall& op, std::size_t index) {
    return convert(op.input(index), resultType(op));
}

/// Operators change between releases of Hidet, so a kernel's result must have the shape that the file declares.
template <Tensor (*Kernel)(const OpCall&)>
Values checked(const OpCall& op) {
    const Tensor result = Kernel(op);
    if (!op.declaredOutput(0).admits(result.shape())) {
        fail(ErrorKind::InvalidValue, "its inputs and attributes give {}, but the file declares {}", describe(result),
             describe(op.declaredOutput(0)));
    }
    return {result};
}

template <Unary Function>
Tensor mapped(const OpCall& op) {
    return unary(Function, operand(op, 0));
}

template <Binary Operation>
Tensor combined(const OpCall& op) {
    return binary(Operation, operand(op, 0), operand(op, 1));
}

/// The attribute is a literal of the expression language, such as "8.0f".
template <Binary Operation, bool IsScalarFirst = false>
Tensor withScalar(const OpCall& op) {
    const hidetformat::Expression literal = hidetformat::parseExpression(op.attribute<std::string>("scalar"));
    const Tensor scalar =
        evaluateTask({.outputs = {"s"}, .computations = {{.name = "s", .type = resultType(op), .value = literal}}}, {})
            .front()
            .tensor();
    return IsScalarFirst ? binary(Operation, scalar, operand(op, 0)) : binary(Operation, operand(op, 0), scalar);
}

Tensor gelu(const OpCall& op) {
    return unary(op.attribute<bool>("approximate", false) ? Unary::GeluTanh : Unary::Gelu, op.input(0));
}

Tensor cast(const OpCall& op) {
    return operand(op, 0);
}

Tensor product(const OpCall& op) {
    return matMul(operand(op, 0), operand(op, 1), {.transposeB = op.attribute<bool>("transpose_b", false)});
}

Tensor convolution(const OpCall& op) {
    const auto padding = op.attribute<Integers>("padding", {});
    const Window window{.strides = op.attribute<Integers>("stride", {}),
                        .dilations = op.attribute<Integers>("dilations", {}),
                        .padsBegin = padding,
                        .padsEnd = padding};
    return convolve(operand(op, 0), operand(op, 1), nullptr, {window, op.attribute<std::int64_t>("groups", 1)});
}

template <Reduction Kind>
Tensor reduced(const OpCall& op) {
    return reduce(Kind, operand(op, 0), op.attribute<Integers>("dims"), op.attribute<bool>("keepdims", false));
}

Tensor normalizedExponential(const OpCall& op) {
    return softmax(op.input(0), op.attribute<std::int64_t>("axis"));
}

Tensor permuted(const OpCall& op) {
    return transpose(op.input(0), op.attribute<Integers>("axes"));
}

Tensor concatenated(const OpCall& op) {
    return concat(op.inputs(), op.attribute<std::int64_t>("axis"));
}

Tensor taken(const OpCall& op) {
    return gather(op.input(0), op.input(1), {.axis = op.attribute<std::int64_t>("axis")});
}

/// For every operator that keeps the order of the elements.
Values reshaped(const OpCall& op) {
    const std::optional<Shape> shape = op.declaredOutput(0).fixedShape();
    return shape ? Values{op.input(0).reshaped(*shape)} : byExpression(op);
}

// Harmless are the hints to a GPU's schedule, and what the declared type of the result already says.
constexpr OpEntry table[] = {
    {.name = "Sqrt", .since = 0, .run = checked<mapped<Unary::Sqrt>>},
    {.name = "Rsqrt", .since = 0, .run = checked<mapped<Unary::Rsqrt>>},
    {.name = "Exp", .since = 0, .run = checked<mapped<Unary::Exp>>},
    {.name = "Log", .since = 0, .run = checked<mapped<Unary::Log>>},
    {.name = "Erf", .since = 0, .run = checked<mapped<Unary::Erf>>},
    {.name = "Tanh", .since = 0, .run = checked<mapped<Unary::Tanh>>},
    {.name = "Sin", .since = 0, .run = checked<mapped<Unary::Sin>>},
    {.name = "Cos", .since = 0, .run = checked<mapped<Unary::Cos>>},
    {.name = "Abs", .since = 0, .run = checked<mapped<Unary::Abs>>},
    {.name = "Relu", .since = 0, .run = checked<mapped<Unary::Relu>>},
    {.name = "Sigmoid", .since = 0, .run = checked<mapped<Unary::Sigmoid>>},
    {.name = "Reciprocal", .since = 0, .run = checked<mapped<Unary::Reciprocal>>},
    {.name = "Negative", .since = 0, .run = checked<mapped<Unary::Negate>>},
    {.name = "Silu", .since = 0, .run = checked<mapped<Unary::Swish>>},
    {.name = "Add", .since = 0, .run = checked<combined<Binary::Add>>, .reads = {2}},
    {.name = "Subtract", .since = 0, .run = checked<combined<Binary::Subtract>>, .reads = {2}},
    {.name = "Multiply", .since = 0, .run = checked<combined<Binary::Multiply>>, .reads = {2}},
    {.name = "Divide", .since = 0, .run = checked<combined<Binary::Divide>>, .reads = {2}},
    {.name = "Pow", .since = 0, .run = checked<combined<Binary::Power>>, .reads = {2}},
    {.name = "AddScalar", .since = 0, .run = checked<withScalar<Binary::Add>>, .reads = {1, "scalar"}},
    {.name = "SubScalar", .since = 0, .run = checked<withScalar<Binary::Subtract>>, .reads = {1, "scalar"}},
    {.name = "RSubScalar", .since = 0, .run = checked<withScalar<Binary::Subtract, true>>, .reads = {1, "scalar"}},
    {.name = "MultiplyScalar", .since = 0, .run = checked<withScalar<Binary::Multiply>>, .reads = {1, "scalar"}},
    {.name = "DivideScalar", .since = 0, .run = checked<withScalar<Binary::Divide>>, .reads = {1, "scalar"}},
    {.name = "RDivideScalar", .since = 0, .run = checked<withScalar<Binary::Divide, true>>, .reads = {1, "scalar"}},
    {.name = "ReduceSum", .since = 0, .run = checked<reduced<Reduction::Sum>>, .reads = {1, "dims keepdims"}},
    {.name = "ReduceMean", .since = 0, .run = checked<reduced<Reduction::Mean>>, .reads = {1, "dims keepdims"}},
    {.name = "ReduceMax", .since = 0, .run = checked<reduced<Reduction::Max>>, .reads = {1, "dims keepdims"}},
    {.name = "ReduceMin", .since = 0, .run = checked<reduced<Reduction::Min>>, .reads = {1, "dims keepdims"}},
    {.name = "ReduceProd", .since = 0, .run = checked<reduced<Reduction::Product>>, .reads = {1, "dims keepdims"}},
    {.name = "Gelu", .since = 0, .run = checked<gelu>, .reads = {1, "approximate"}},
    {.name = "Cast", .since = 0, .run = checked<cast>, .reads = {1, "", "dtype"}},
    {.name = "Matmul", .since = 0, .run = checked<product>, .reads = {2, "transpose_b", "require_prologue"}},
    {.name = "BatchMatmul", .since = 0, .run = checked<product>, .reads = {2, "transpose_b", "mma"}},
    {.name = "CudaBatchMatmul", .since = 0, .run = checked<product>, .reads = {2, "transpose_b", "mma"}},
    {.name = "MatmulF16Cute",
     .since = 0,
     .run = checked<product>,
     .reads = {2, "transpose_b", "acc_dtype parallel_k_parts=1"}},
    {.name = "Conv2d", .since = 0, .run = checked<convolution>, .reads = {2, "dilations groups padding stride"}},
    {.name = "Softmax", .since = 0, .run = checked<normalizedExponential>, .reads = {1, "axis"}},
    {.name = "PermuteDims", .since = 0, .run = checked<permuted>, .reads = {1, "axes"}},
    {.name = "Concat", .since = 0, .run = checked<concatenated>, .reads = {anyNumber, "axis"}},
    {.name = "Take", .since = 0, .run = checked<taken>, .reads = {2, "axis"}},
    {.name = "Reshape", .since = 0, .run = reshaped, .reads = {1, "", "shape"}},
    {.name = "Squeeze", .since = 0, .run = reshaped, .reads = {1, "", "dims"}},
    {.name = "Unsqueeze", .since = 0, .run = reshaped, .reads = {1, "", "dims"}},
    {.name = "Flatten", .since = 0, .run = reshaped, .reads = {1, "", "end_dim start_dim"}},
    {.name = "Barrier", .since = 0, .run = reshaped},
    {.name = "Transfer", .since = 0, .run = reshaped, .reads = {1, "", "device"}},
};

/// An operator's attributes are already worked into its expression.
constexpr OpEntry expressionEntry{.run = byExpression, .reads = {.inputs = anyNumber, .harmless = "*"}};

/// Some expressions do not say all that their operator does. docs/hidet.md lists them.
bool isUnsound(const Node& node) {
    const auto says = [&](std::string_view attribute, std::string_view words) {
        const Attribute* found = node.findAttribute(attribute);
        return found != nullptr && describe(found->value).find(words) != std::string::npos;
    };
    const std::string_view expression = metadataOf(node, hidetformat::expressionKey);
    const bool needsOtherDevices = node.findAttribute("comm_id") != nullptr || says("fused_graph", "comm_id");
    return expression.empty() || expression.find("ConstTensor(") != std::string_view::npos || needsOtherDevices ||
           says("is_causal", "True") || says("fused_graph", "is_causal=True");
}

std::vector<OpFamily> families() {
    return {table};
}

/// Any other node runs by its own compute expression, where that is sound.
const OpEntry* expressionOperator(const Node& node) {
    return isUnsound(node) ? nullptr : &expressionEntry;
}

}  // namespace

constinit const OperatorSet operators{
    .dialect = &hidetformat::dialect, .families = families, .fallback = expressionOperator};

}  // namespace graphstep::hidetops

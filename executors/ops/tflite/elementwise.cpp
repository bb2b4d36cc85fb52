#include "executors/kernels/elementwise.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "executors/kernels/coded_elementwise.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

template <Unary Function>
Values ofFloats(const OpCall& op) {
    return {unary(Function, floatInput(op))};
}

template <Unary Function>
Values ofNumbers(const OpCall& op) {
    return {unary(Function, plainInput(op))};
}

template <Unary Function, Tensor (*OfCodes)(const Coded&, const Coding&)>
Values ofFloatsOrCodes(const OpCall& op) {
    return {isCoded(op) ? OfCodes(coded(op), resultCoding(op)) : unary(Function, floatInput(op))};
}

/// Codes go through a table of the function's values.
Values curve(const OpCall& op, Unary function) {
    if (!isCoded(op)) {
        return {unary(function, floatInput(op))};
    }
    return {tabulated(coded(op), resultCoding(op), function)};
}

template <Unary Function>
Values curveOf(const OpCall& op) {
    return curve(op, Function);
}

Values gelu(const OpCall& op) {
    return curve(op, op.attribute<bool>("approximate", false) ? Unary::GeluTanh : Unary::Gelu);
}

Values absolute(const OpCall& op) {
    return {isCoded(op) ? absoluteCoded(coded(op), resultCoding(op)) : unary(Unary::Abs, op.input(0))};
}

Values square(const OpCall& op) {
    return {multiply(plainInput(op), op.input(0))};
}

Values clipped(const OpCall& op, float floor, float ceiling) {
    if (!isCoded(op)) {
        return {clamp(op.input(0), floor, ceiling)};
    }
    Coding result = resultCoding(op);
    result.floor = floor;
    result.ceiling = ceiling;
    return {recode(coded(op), result)};
}

Values relu(const OpCall& op) {
    return clipped(op, 0, INFINITY);
}

template <int Floor, int Ceiling>
Values boundedRelu(const OpCall& op) {
    return clipped(op, Floor, Ceiling);
}

Values leakyRelu(const OpCall& op) {
    const auto slope = float(op.attribute<double>("alpha"));
    return {isCoded(op) ? leakyReluCoded(coded(op), slope, resultCoding(op))
                        : unary(Unary::LeakyRelu, floatInput(op), slope)};
}

Values prelu(const OpCall& op) {
    return {isCoded(op) ? preluCoded(coded(op), coded(op, 1), resultCoding(op))
                        : binary(Binary::PRelu, floatInput(op), op.input(1))};
}

Values softmaxOfRows(const OpCall& op) {
    const auto beta = float(op.attribute<double>("beta"));
    if (isCoded(op)) {
        return {softmaxCoded(coded(op), beta, resultType(op))};
    }
    return {softmax(beta == 1 ? floatInput(op) : scaled(floatInput(op), beta), -1)};
}

Values logSoftmaxOfRows(const OpCall& op) {
    return {isCoded(op) ? logSoftmaxCoded(coded(op), resultType(op)) : logSoftmax(floatInput(op), -1)};
}

template <Binary Operation>
Values ofTwoNumbers(const OpCall& op) {
    return {activated(op, binary(Operation, plainInput(op), plainInput(op, 1)))};
}

/// LiteRT picks among the codes themselves, whatever their scales.
template <Binary Operation>
Values extreme(const OpCall& op) {
    return {binary(Operation, op.input(0), op.input(1))};
}

template <Binary Operation>
Values sum(const OpCall& op) {
    if (!isCoded(op)) {
        return ofTwoNumbers<Operation>(op);
    }
    return {addCoded(coded(op), coded(op, 1), resultCoding(op),
                     {.subtracts = Operation == Binary::Subtract,
                      .shiftsPowersOfTwo = op.attribute<bool>("pot_scale_int16", true)})};
}

template <Binary Operation, Tensor (*OfCodes)(const Coded&, const Coded&, const Coding&)>
Values ofTwo(const OpCall& op) {
    return isCoded(op) ? Values{OfCodes(coded(op), coded(op, 1), resultCoding(op))} : ofTwoNumbers<Operation>(op);
}

Values squaredDifference(const OpCall& op) {
    if (isCoded(op)) {
        return {squaredDifferenceCoded(coded(op), coded(op, 1), resultCoding(op))};
    }
    const Tensor difference = subtract(op.input(0), plainInput(op, 1));
    return {multiply(difference, difference)};
}

Values shiftRight(const OpCall& op) {
    const Tensor counts = clamp(op.input(1), 0, bitWidth(op.input(0).dtype()) - 1);
    return {binary(Binary::ShiftRight, op.input(0), counts)};
}

Values sumOfAll(const OpCall& op) {
    Tensor total = plainInput(op);
    for (std::size_t i = 1; i < op.inputCount(); ++i) {
        requireShape(op.input(i), total.shape(), "each term");
        total = add(total, op.input(i));
    }
    return {total};
}

template <Comparison Relation>
Values comparison(const OpCall& op) {
    if (isCoded(op) && bitWidth(op.input(0).dtype()) == 8) {
        return {compare(Relation, comparable(coded(op)), comparable(coded(op, 1)))};
    }
    return {compare(Relation, op.input(0), op.input(1))};
}

Values selectBroadcasting(const OpCall& op) {
    return {select(op.input(0), op.input(1), op.input(2))};
}

/// A vector of conditions chooses along the first axis.
Values selectRows(const OpCall& op) {
    const Tensor& condition = op.input(0);
    const std::int64_t rank = op.input(1).rank();
    return {select(condition.rank() == 1 && rank > 1 ? alongAxis(condition, 0, rank) : condition, op.input(1),
                   op.input(2))};
}

constexpr Reading two{2};
constexpr Reading fused{2, "fused_activation_function"};
constexpr Reading fusedSum{2, "fused_activation_function pot_scale_int16"};

constexpr OpEntry table[] = {
    row<absolute>("ABS"),
    row<ofFloats<Unary::Ceil>>("CEIL"),
    row<ofFloats<Unary::Floor>>("FLOOR"),
    row<ofFloats<Unary::RoundHalfEven>>("ROUND"),
    row<ofFloats<Unary::Cos>>("COS"),
    row<ofFloats<Unary::Sin>>("SIN"),
    row<ofNumbers<Unary::Negate>>("NEG"),
    row<ofNumbers<Unary::Sign>>("SIGN"),
    row<ofNumbers<Unary::Not>>("LOGICAL_NOT"),
    row<square>("SQUARE"),
    row<curveOf<Unary::Exp>>("EXP"),
    row<curveOf<Unary::Log>>("LOG"),
    row<curveOf<Unary::Elu>>("ELU"),
    row<gelu>("GELU", {1, "approximate"}),
    row<ofFloatsOrCodes<Unary::Sqrt, rootCoded>>("SQRT"),
    row<ofFloatsOrCodes<Unary::Rsqrt, inverseRootCoded>>("RSQRT"),
    row<ofFloatsOrCodes<Unary::HardSwish, hardSwishCoded>>("HARD_SWISH"),
    row<ofFloatsOrCodes<Unary::Sigmoid, logisticCoded>>("LOGISTIC"),
    row<ofFloatsOrCodes<Unary::Tanh, tanhCoded>>("TANH"),
    row<relu>("RELU"),
    row<boundedRelu<0, 6>>("RELU6"),
    row<boundedRelu<0, 1>>("RELU_0_TO_1"),
    row<boundedRelu<-1, 1>>("RELU_N1_TO_1"),
    row<leakyRelu>("LEAKY_RELU", {1, "alpha"}),
    row<prelu>("PRELU", two),
    row<softmaxOfRows>("SOFTMAX", {1, "beta"}),
    row<logSoftmaxOfRows>("LOG_SOFTMAX"),
    row<sum<Binary::Add>>("ADD", fusedSum),
    row<sum<Binary::Subtract>>("SUB", fusedSum),
    row<ofTwo<Binary::Multiply, multiplyCoded>>("MUL", fused),
    row<ofTwo<Binary::Divide, divideCoded>>("DIV", fused),
    row<ofTwoNumbers<Binary::FloorDivide>>("FLOOR_DIV", two),
    row<ofTwoNumbers<Binary::Modulo>>("FLOOR_MOD", two),
    row<ofTwoNumbers<Binary::Power>>("POW", two),
    row<ofTwoNumbers<Binary::And>>("LOGICAL_AND", two),
    row<ofTwoNumbers<Binary::Or>>("LOGICAL_OR", two),
    row<ofTwoNumbers<Binary::Xor>>("BITWISE_XOR", two),
    row<shiftRight>("RIGHT_SHIFT", two),
    row<extreme<Binary::Max>>("MAXIMUM", two),
    row<extreme<Binary::Min>>("MINIMUM", two),
    row<squaredDifference>("SQUARED_DIFFERENCE", two),
    row<sumOfAll>("ADD_N", {anyNumber}),
    row<comparison<Comparison::Equal>>("EQUAL", two),
    row<comparison<Comparison::NotEqual>>("NOT_EQUAL", two),
    row<comparison<Comparison::Less>>("LESS", two),
    row<comparison<Comparison::LessOrEqual>>("LESS_EQUAL", two),
    row<comparison<Comparison::Greater>>("GREATER", two),
    row<comparison<Comparison::GreaterOrEqual>>("GREATER_EQUAL", two),
    row<selectRows>("SELECT", {3}),
    row<selectBroadcasting>("SELECT_V2", {3}),
};

}  // namespace

OpFamily elementwiseOps() {
    return table;
}

}  // namespace graphstep::tfliteops

#include <limits>

#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

const Tensor& numericInput(const OpCall& op, std::size_t index) {
    const Tensor& input = op.input(index);
    if (!isFloat(input.dtype()) && !isInteger(input.dtype())) {
        fail(ErrorKind::InvalidValue, "input {} must have a float or integer type; found {}", index, describe(input));
    }
    return input;
}

constexpr Reading twoOperands{2, "axis<7 broadcast<7"};

template <Unary Function>
Values onFloats(const OpCall& op) {
    return {unary(Function, floatInput(op, 0))};
}

template <Unary Function>
Values onNumbers(const OpCall& op) {
    return {unary(Function, numericInput(op, 0))};
}

template <Unary Function, float Alpha, float Beta = 0.0F>
Values withParameters(const OpCall& op) {
    return {unary(Function, floatInput(op, 0), realAttribute(op, "alpha", Alpha), realAttribute(op, "beta", Beta))};
}

Values notOp(const OpCall& op) {
    requireType(op.input(0), DType::Bool, "the operand");
    return {unary(Unary::Not, op.input(0))};
}

Values seluOp(const OpCall& op) {
    const bool rounded = op.version() < 6;
    return {unary(Unary::Selu, floatInput(op, 0), realAttribute(op, "alpha", rounded ? 1.6732F : 1.67326319F),
                  realAttribute(op, "gamma", rounded ? 1.0507F : 1.05070102F))};
}

Values shrinkOp(const OpCall& op) {
    return {unary(Unary::Shrink, numericInput(op, 0), realAttribute(op, "lambd", 0.5F), realAttribute(op, "bias", 0))};
}

Unary geluOf(const OpCall& op) {
    return op.choice<Unary>("approximate", {{"none", Unary::Gelu}, {"tanh", Unary::GeluTanh}});
}

Values geluOp(const OpCall& op) {
    return {unary(geluOf(op), floatInput(op, 0))};
}

/// The first input, through an activation, times the second.
Values gated(const OpCall& op, const Activation& activation) {
    const Tensor& gate = floatInput(op, 0);
    requireSameType(gate, op.input(1));
    requireShape(op.input(1), gate.shape(), "the second input");
    return {convert(multiply(activation(widen(gate)), widen(op.input(1))), gate.dtype())};
}

Values geGluOp(const OpCall& op) {
    return gated(op, {geluOf(op)});
}

Values swiGluOp(const OpCall& op) {
    return gated(op, {Unary::Swish, realAttribute(op, "alpha", 1)});
}

Values isNanOp(const OpCall& op) {
    return {isOfClass(FloatClass::Nan, op.input(0))};
}

Values isInfOp(const OpCall& op) {
    const bool negative = flagAttribute(op, "detect_negative", true);
    const bool positive = flagAttribute(op, "detect_positive", true);
    if (!negative && !positive) {
        return {Tensor::zeros(DType::Bool, floatInput(op, 0).shape())};
    }
    const FloatClass oneSided = negative ? FloatClass::NegativeInfinite : FloatClass::PositiveInfinite;
    return {isOfClass(negative && positive ? FloatClass::Infinite : oneSided, op.input(0))};
}

// Before version 7, the second operand lines up with the first from `axis` on.
Tensor secondOperand(const OpCall& op) {
    const Tensor& b = op.input(1);
    if (op.version() >= 7 || !flagAttribute(op, "broadcast") || !op.hasAttribute("axis")) {
        return b;
    }
    const std::int64_t rank = op.input(0).rank();
    const std::int64_t axis =
        requireInRange(normalizeAxis(intAttribute(op, "axis"), rank), 0, rank - b.rank(), "the broadcast axis");
    return b.reshaped(joined(b.shape(), Shape(rank - axis - b.rank(), 1)));
}

template <Binary Operation>
Values arithmetic(const OpCall& op) {
    return {binary(Operation, numericInput(op, 0), secondOperand(op))};
}

template <Binary Operation>
Values logical(const OpCall& op) {
    requireType(op.input(0), DType::Bool, "the operands");
    return {binary(Operation, op.input(0), secondOperand(op))};
}

template <Comparison Test>
Values comparison(const OpCall& op) {
    return {compare(Test, op.input(0), secondOperand(op))};
}

Values modOp(const OpCall& op) {
    return {binary(flagAttribute(op, "fmod") ? Binary::Remainder : Binary::Modulo, numericInput(op, 0), op.input(1))};
}

Values bitShiftOp(const OpCall& op) {
    (void)op.attribute<std::string>("direction");
    const auto shift = op.choice<Binary>("direction", {{"LEFT", Binary::ShiftLeft}, {"RIGHT", Binary::ShiftRight}});
    return {binary(shift, numericInput(op, 0), op.input(1))};
}

Values preluOp(const OpCall& op) {
    const Tensor& x = numericInput(op, 0);
    Tensor slope = op.input(1);
    if (op.version() < 7 && slope.rank() == 1 && x.rank() >= 2) {
        slope = alongAxis(slope, 1, x.rank());
    }
    return {binary(Binary::PRelu, x, slope)};
}

// In the compute type, so that a sum is rounded once.
Tensor foldInputs(const OpCall& op, Binary operation) {
    Tensor result = widen(numericInput(op, 0));
    for (const Tensor& next : op.inputs(1)) {
        requireSameType(op.input(0), next);
        result = binary(operation, result, widen(next));
    }
    return result;
}

template <Binary Operation>
Values variadic(const OpCall& op) {
    return {convert(foldInputs(op, Operation), op.input(0).dtype())};
}

Values meanOp(const OpCall& op) {
    const Tensor sum = foldInputs(op, Binary::Add);
    return {convert(divide(sum, scalarLike(sum, double(op.inputCount()))), op.input(0).dtype())};
}

Values clip1(const OpCall& op) {
    constexpr float largest = std::numeric_limits<float>::max();
    return {clamp(floatInput(op, 0), realAttribute(op, "min", -largest), realAttribute(op, "max", largest))};
}

Values clip11(const OpCall& op) {
    Tensor result = numericInput(op, 0);
    for (const std::size_t index : {1, 2}) {
        if (op.hasInput(index)) {
            requireSingleElement(op.input(index));
            result = binary(index == 1 ? Binary::Max : Binary::Min, result, op.input(index).reshaped({}));
        }
    }
    return {result};
}

Values whereOp(const OpCall& op) {
    return {select(op.input(0), op.input(1), op.input(2))};
}

constexpr OpEntry table[] = {
    {.name = "Abs", .run = onNumbers<Unary::Abs>},
    {.name = "Acos", .since = 7, .run = onFloats<Unary::Acos>},
    {.name = "Acosh", .since = 9, .run = onFloats<Unary::Acosh>},
    {.name = "Add", .run = arithmetic<Binary::Add>, .reads = twoOperands},
    {.name = "And", .run = logical<Binary::And>, .reads = twoOperands},
    {.name = "Asin", .since = 7, .run = onFloats<Unary::Asin>},
    {.name = "Asinh", .since = 9, .run = onFloats<Unary::Asinh>},
    {.name = "Atan", .since = 7, .run = onFloats<Unary::Atan>},
    {.name = "Atanh", .since = 9, .run = onFloats<Unary::Atanh>},
    {.name = "BitShift", .since = 11, .run = bitShiftOp, .reads = {2, "direction"}},
    {.name = "BitwiseAnd", .since = 18, .run = arithmetic<Binary::And>, .reads = {2}},
    {.name = "BitwiseNot", .since = 18, .run = onNumbers<Unary::Not>},
    {.name = "BitwiseOr", .since = 18, .run = arithmetic<Binary::Or>, .reads = {2}},
    {.name = "BitwiseXor", .since = 18, .run = arithmetic<Binary::Xor>, .reads = {2}},
    {.name = "Ceil", .run = onFloats<Unary::Ceil>},
    {.name = "Celu", .since = 12, .run = withParameters<Unary::Celu, 1.0F>, .reads = {1, "alpha"}},
    {.name = "Clip", .run = clip1, .reads = {1, "max min"}},
    {.name = "Clip", .since = 11, .run = clip11, .reads = {3}},
    {.name = "Cos", .since = 7, .run = onFloats<Unary::Cos>},
    {.name = "Cosh", .since = 9, .run = onFloats<Unary::Cosh>},
    {.name = "Div", .run = arithmetic<Binary::Divide>, .reads = twoOperands},
    {.name = "Elu", .run = withParameters<Unary::Elu, 1.0F>, .reads = {1, "alpha"}},
    {.name = "Equal", .run = comparison<Comparison::Equal>, .reads = twoOperands},
    {.name = "Erf", .since = 9, .run = onNumbers<Unary::Erf>},
    {.name = "Exp", .run = onFloats<Unary::Exp>},
    {.name = "Expm1", .since = 29, .run = onFloats<Unary::Expm1>},
    {.name = "Floor", .run = onFloats<Unary::Floor>},
    {.name = "GeGLU", .since = 29, .run = geGluOp, .reads = {2, "approximate"}},
    {.name = "Gelu", .since = 20, .run = geluOp, .reads = {1, "approximate"}},
    {.name = "Greater", .run = comparison<Comparison::Greater>, .reads = twoOperands},
    {.name = "GreaterOrEqual", .since = 12, .run = comparison<Comparison::GreaterOrEqual>, .reads = {2}},
    {.name = "HardSigmoid", .run = withParameters<Unary::HardSigmoid, 0.2F, 0.5F>, .reads = {1, "alpha beta"}},
    {.name = "HardSwish", .since = 14, .run = onFloats<Unary::HardSwish>},
    {.name = "IsInf", .since = 10, .run = isInfOp, .reads = {1, "detect_negative detect_positive"}},
    {.name = "IsNaN", .since = 9, .run = isNanOp},
    {.name = "LeakyRelu", .run = withParameters<Unary::LeakyRelu, 0.01F>, .reads = {1, "alpha"}},
    {.name = "Less", .run = comparison<Comparison::Less>, .reads = twoOperands},
    {.name = "LessOrEqual", .since = 12, .run = comparison<Comparison::LessOrEqual>, .reads = {2}},
    {.name = "Log", .run = onFloats<Unary::Log>},
    {.name = "Log1p", .since = 29, .run = onFloats<Unary::Log1p>},
    {.name = "Max", .run = variadic<Binary::Max>, .reads = {anyNumber}},
    {.name = "Mean", .run = meanOp, .reads = {anyNumber}},
    {.name = "Min", .run = variadic<Binary::Min>, .reads = {anyNumber}},
    {.name = "Mish", .since = 18, .run = onFloats<Unary::Mish>},
    {.name = "Mod", .since = 10, .run = modOp, .reads = {2, "fmod"}},
    {.name = "Mul", .run = arithmetic<Binary::Multiply>, .reads = twoOperands},
    {.name = "Neg", .run = onNumbers<Unary::Negate>},
    {.name = "Not", .run = notOp},
    {.name = "Or", .run = logical<Binary::Or>, .reads = twoOperands},
    {.name = "PRelu", .run = preluOp, .reads = {2}},
    {.name = "Pow", .run = arithmetic<Binary::Power>, .reads = twoOperands},
    {.name = "Reciprocal", .run = onFloats<Unary::Reciprocal>},
    {.name = "Relu", .run = onNumbers<Unary::Relu>},
    {.name = "Round", .since = 11, .run = onFloats<Unary::RoundHalfEven>},
    {.name = "Selu", .run = seluOp, .reads = {1, "alpha gamma"}},
    {.name = "Shrink", .since = 9, .run = shrinkOp, .reads = {1, "bias lambd"}},
    {.name = "Sigmoid", .run = onFloats<Unary::Sigmoid>},
    {.name = "Sign", .since = 9, .run = onNumbers<Unary::Sign>},
    {.name = "Sin", .since = 7, .run = onFloats<Unary::Sin>},
    {.name = "Sinh", .since = 9, .run = onFloats<Unary::Sinh>},
    {.name = "Softplus", .run = onFloats<Unary::Softplus>},
    {.name = "Softsign", .run = onFloats<Unary::Softsign>},
    {.name = "Sqrt", .run = onFloats<Unary::Sqrt>},
    {.name = "Sub", .run = arithmetic<Binary::Subtract>, .reads = twoOperands},
    {.name = "Sum", .run = variadic<Binary::Add>, .reads = {anyNumber}},
    {.name = "SwiGLU", .since = 28, .run = swiGluOp, .reads = {2, "alpha"}},
    {.name = "Swish", .since = 24, .run = withParameters<Unary::Swish, 1.0F>, .reads = {1, "alpha"}},
    {.name = "Tan", .since = 7, .run = onFloats<Unary::Tan>},
    {.name = "Tanh", .run = onFloats<Unary::Tanh>},
    {.name = "ThresholdedRelu", .run = withParameters<Unary::ThresholdedRelu, 1.0F>, .reads = {1, "alpha"}},
    {.name = "Where", .since = 9, .run = whereOp, .reads = {3}},
    {.name = "Xor", .run = logical<Binary::Xor>, .reads = twoOperands},
};

}  // namespace

OpFamily elementwiseOps() {
    return table;
}

}  // namespace graphstep::onnxops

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

Values geluOp(const OpCall& op) {
    return {
        unary(op.choice<Unary>("approximate", {{"none", Unary::Gelu}, {"tanh", Unary::GeluTanh}}), floatInput(op, 0))};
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
    {.name = "Add", .run = arithmetic<Binary::Add>},
    {.name = "And", .run = logical<Binary::And>},
    {.name = "Asin", .since = 7, .run = onFloats<Unary::Asin>},
    {.name = "Asinh", .since = 9, .run = onFloats<Unary::Asinh>},
    {.name = "Atan", .since = 7, .run = onFloats<Unary::Atan>},
    {.name = "Atanh", .since = 9, .run = onFloats<Unary::Atanh>},
    {.name = "BitShift", .since = 11, .run = bitShiftOp},
    {.name = "BitwiseAnd", .since = 18, .run = arithmetic<Binary::And>},
    {.name = "BitwiseNot", .since = 18, .run = onNumbers<Unary::Not>},
    {.name = "BitwiseOr", .since = 18, .run = arithmetic<Binary::Or>},
    {.name = "BitwiseXor", .since = 18, .run = arithmetic<Binary::Xor>},
    {.name = "Ceil", .run = onFloats<Unary::Ceil>},
    {.name = "Celu", .since = 12, .run = withParameters<Unary::Celu, 1.0F>},
    {.name = "Clip", .run = clip1},
    {.name = "Clip", .since = 11, .run = clip11},
    {.name = "Cos", .since = 7, .run = onFloats<Unary::Cos>},
    {.name = "Cosh", .since = 9, .run = onFloats<Unary::Cosh>},
    {.name = "Div", .run = arithmetic<Binary::Divide>},
    {.name = "Elu", .run = withParameters<Unary::Elu, 1.0F>},
    {.name = "Equal", .run = comparison<Comparison::Equal>},
    {.name = "Erf", .since = 9, .run = onNumbers<Unary::Erf>},
    {.name = "Exp", .run = onFloats<Unary::Exp>},
    {.name = "Floor", .run = onFloats<Unary::Floor>},
    {.name = "Gelu", .since = 20, .run = geluOp},
    {.name = "Greater", .run = comparison<Comparison::Greater>},
    {.name = "GreaterOrEqual", .since = 12, .run = comparison<Comparison::GreaterOrEqual>},
    {.name = "HardSigmoid", .run = withParameters<Unary::HardSigmoid, 0.2F, 0.5F>},
    {.name = "HardSwish", .since = 14, .run = onFloats<Unary::HardSwish>},
    {.name = "IsInf", .since = 10, .run = isInfOp},
    {.name = "IsNaN", .since = 9, .run = isNanOp},
    {.name = "LeakyRelu", .run = withParameters<Unary::LeakyRelu, 0.01F>},
    {.name = "Less", .run = comparison<Comparison::Less>},
    {.name = "LessOrEqual", .since = 12, .run = comparison<Comparison::LessOrEqual>},
    {.name = "Log", .run = onFloats<Unary::Log>},
    {.name = "Max", .run = variadic<Binary::Max>},
    {.name = "Mean", .run = meanOp},
    {.name = "Min", .run = variadic<Binary::Min>},
    {.name = "Mish", .since = 18, .run = onFloats<Unary::Mish>},
    {.name = "Mod", .since = 10, .run = modOp},
    {.name = "Mul", .run = arithmetic<Binary::Multiply>},
    {.name = "Neg", .run = onNumbers<Unary::Negate>},
    {.name = "Not", .run = notOp},
    {.name = "Or", .run = logical<Binary::Or>},
    {.name = "PRelu", .run = preluOp},
    {.name = "Pow", .run = arithmetic<Binary::Power>},
    {.name = "Reciprocal", .run = onFloats<Unary::Reciprocal>},
    {.name = "Relu", .run = onNumbers<Unary::Relu>},
    {.name = "Round", .since = 11, .run = onFloats<Unary::RoundHalfEven>},
    {.name = "Selu", .run = seluOp},
    {.name = "Shrink", .since = 9, .run = shrinkOp},
    {.name = "Sigmoid", .run = onFloats<Unary::Sigmoid>},
    {.name = "Sign", .since = 9, .run = onNumbers<Unary::Sign>},
    {.name = "Sin", .since = 7, .run = onFloats<Unary::Sin>},
    {.name = "Sinh", .since = 9, .run = onFloats<Unary::Sinh>},
    {.name = "Softplus", .run = onFloats<Unary::Softplus>},
    {.name = "Softsign", .run = onFloats<Unary::Softsign>},
    {.name = "Sqrt", .run = onFloats<Unary::Sqrt>},
    {.name = "Sub", .run = arithmetic<Binary::Subtract>},
    {.name = "Sum", .run = variadic<Binary::Add>},
    {.name = "Swish", .since = 24, .run = withParameters<Unary::Swish, 1.0F>},
    {.name = "Tan", .since = 7, .run = onFloats<Unary::Tan>},
    {.name = "Tanh", .run = onFloats<Unary::Tanh>},
    {.name = "ThresholdedRelu", .run = withParameters<Unary::ThresholdedRelu, 1.0F>},
    {.name = "Where", .since = 9, .run = whereOp},
    {.name = "Xor", .run = logical<Binary::Xor>},
};

}  // namespace

OpFamily elementwiseOps() {
    return table;
}

}  // namespace graphstep::onnxops

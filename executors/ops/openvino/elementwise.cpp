#include "executors/kernels/elementwise.h"

#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

template <Unary Function>
Values plain(const OpCall& op) {
    return {unary(Function, op.input(0))};
}

/// The second operand, lined up as auto_broadcast says.
Tensor secondOperand(const OpCall& op) {
    const Tensor& a = op.input(0);
    const Tensor& b = op.input(1);
    enum class Rule { Numpy, None, Paddle };
    const Rule rule = op.choice<Rule>(
        "auto_broadcast",
        {{"numpy", Rule::Numpy}, {"none", Rule::None}, {"explicit", Rule::None}, {"pdpd", Rule::Paddle}});
    if (rule == Rule::None) {
        requireShape(b, a.shape(), "the second operand, with auto_broadcast none,");
    }
    if (const auto axis = op.attribute<std::int64_t>("auto_broadcast.auto_broadcast_axis", -1);
        rule == Rule::Paddle && axis >= 0) {
        return b.reshaped(
            joined(b.shape(),
                   Shape(requireInRange(a.rank() - axis - b.rank(), 0, a.rank(), "the axes after the operand"), 1)));
    }
    return b;
}

template <Binary Operation>
Values arithmetic(const OpCall& op) {
    return {binary(Operation, op.input(0), secondOperand(op))};
}

template <Comparison Relation>
Values comparison(const OpCall& op) {
    return {compare(Relation, op.input(0), secondOperand(op))};
}

Values division(const OpCall& op) {
    const bool floors = isInteger(op.input(0).dtype()) && op.attribute<bool>("m_pythondiv", true);
    return {binary(floors ? Binary::FloorDivide : Binary::Divide, op.input(0), secondOperand(op))};
}

Values squaredDifference(const OpCall& op) {
    const Tensor difference = subtract(widen(op.input(0)), widen(secondOperand(op)));
    return {convert(multiply(difference, difference), op.input(0).dtype())};
}

Values prelu(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Tensor slope = convert(op.input(1), data.dtype());
    const bool isPerChannel = slope.rank() == 1 && data.rank() > 1 && slope.size() == data.dim(1);
    return {binary(Binary::PRelu, data, isPerChannel ? alongAxis(slope, 1, data.rank()) : slope)};
}

Values choose(const OpCall& op) {
    return {select(op.input(0), op.input(1), op.input(2))};
}

Values clamped(const OpCall& op) {
    return {clamp(op.input(0), op.attribute<double>("min"), op.attribute<double>("max"))};
}

Values elu(const OpCall& op) {
    return {unary(Unary::Elu, op.input(0), op.attribute<double>("alpha"))};
}

template <Unary Function>
Values withTwoParameters(const OpCall& op) {
    return {unary(Function, op.input(0), op.scalarInput<double>(1), op.scalarInput<double>(2))};
}

Values hSigmoid(const OpCall& op) {
    return {unary(Unary::HardSigmoid, op.input(0), 1.0 / 6, 0.5)};
}

Values swish(const OpCall& op) {
    return {unary(Unary::Swish, op.input(0), op.scalarInput<double>(1, 1))};
}

Values gelu(const OpCall& op) {
    return {
        unary(op.choice<Unary>("approximation_mode", {{"erf", Unary::Gelu}, {"tanh", Unary::GeluTanh}}), op.input(0))};
}

Values rounded(const OpCall& op) {
    return {unary(op.choice<Unary>(
                      "mode", {{"half_to_even", Unary::RoundHalfEven}, {"half_away_from_zero", Unary::RoundHalfAway}}),
                  op.input(0))};
}

template <FloatClass Wanted>
Values ofClass(const OpCall& op) {
    return {isOfClass(Wanted, op.input(0))};
}

Values isInfinite(const OpCall& op) {
    const bool negative = op.attribute<bool>("detect_negative", true);
    const bool positive = op.attribute<bool>("detect_positive", true);
    if (!negative && !positive) {
        return {Tensor::zeros(DType::Bool, op.input(0).shape())};
    }
    return {isOfClass(!negative  ? FloatClass::PositiveInfinite
                      : positive ? FloatClass::Infinite
                                 : FloatClass::NegativeInfinite,
                      op.input(0))};
}

Values identity(const OpCall& op) {
    return {op.value(0)};
}

/// What an 8-bit float cannot hold becomes NaN or infinity, unless the type is all exponent.
Values convertedTo(const Tensor& data, DType type) {
    return {convert(data, type, {.saturate = type == DType::F8E8M0})};
}

Values converted(const OpCall& op) {
    return convertedTo(op.input(0), typeAttribute(op, "destination_type"));
}

Values convertedLike(const OpCall& op) {
    return convertedTo(op.input(0), op.input(1).dtype());
}

/// The file's port types are the outcome of the promotion rules.
Values promoted(const OpCall& op) {
    return {convert(op.input(0), op.declaredOutput(0).dtype), convert(op.input(1), op.declaredOutput(1).dtype)};
}

double stepCount(const OpCall& op) {
    return double(requireInRange(op.attribute<std::int64_t>("levels"), 2, std::int64_t{1} << 40, "levels") - 1);
}

Values fakeQuantize(const OpCall& op) {
    const Tensor x = widen(op.input(0));
    requireFloat(x, "the data");
    const auto limit = [&](std::size_t input) { return convert(op.input(input), x.dtype()); };
    const Tensor low = limit(1);
    const Tensor high = limit(2);
    const Tensor outLow = limit(3);
    const Tensor outHigh = limit(4);
    const Tensor steps = scalarLike(x, stepCount(op));
    const Tensor level = unary(Unary::RoundHalfEven, multiply(divide(subtract(x, low), subtract(high, low)), steps));
    const Tensor inside = add(multiply(divide(level, steps), subtract(outHigh, outLow)), outLow);
    const Tensor isBelow = compare(Comparison::LessOrEqual, x, binary(Binary::Min, low, high));
    const Tensor isAbove = compare(Comparison::Greater, x, binary(Binary::Max, low, high));
    return {convert(select(isBelow, outLow, select(isAbove, outHigh, inside)), op.input(0).dtype())};
}

/// Rounds to an 8-bit float by way of f16, saturating, and comes back.
Values fakeConvert(const OpCall& op) {
    const Tensor& scale = op.input(1);
    const Tensor shift = op.hasInput(2) ? op.input(2) : scalarLike(scale, 0);
    const Tensor half = convert(subtract(multiply(op.input(0), scale), shift), DType::F16);
    const Tensor narrow = convert(half, typeAttribute(op, "destination_type", "f8e4m3"), {.saturate = true});
    return {divide(add(convert(narrow, scale.dtype()), shift), scale)};
}

constexpr Reading twoOperands{2, "auto_broadcast auto_broadcast.auto_broadcast_axis"};
/// Operands of equal shapes, as "none" asks for, broadcast to themselves.
constexpr std::string_view plainBroadcast = "auto_broadcast=numpy auto_broadcast=none auto_broadcast=explicit";

constexpr OpEntry table[] = {
    {.name = "Abs", .run = plain<Unary::Abs>},
    {.name = "Acos", .run = plain<Unary::Acos>},
    {.name = "Asin", .run = plain<Unary::Asin>},
    {.name = "Atan", .run = plain<Unary::Atan>},
    {.name = "Cos", .run = plain<Unary::Cos>},
    {.name = "Cosh", .run = plain<Unary::Cosh>},
    {.name = "Erf", .run = plain<Unary::Erf>},
    {.name = "Exp", .run = plain<Unary::Exp>},
    {.name = "Floor", .run = plain<Unary::Floor>},
    {.name = "Log", .run = plain<Unary::Log>},
    {.name = "Sigmoid", .run = plain<Unary::Sigmoid>},
    {.name = "Sign", .run = plain<Unary::Sign>},
    {.name = "Sin", .run = plain<Unary::Sin>},
    {.name = "Sinh", .run = plain<Unary::Sinh>},
    {.name = "Sqrt", .run = plain<Unary::Sqrt>},
    {.name = "Tan", .run = plain<Unary::Tan>},
    {.name = "Tanh", .run = plain<Unary::Tanh>},
    {.name = "Relu", .run = plain<Unary::Relu>},
    {.name = "Acosh", .since = 4, .run = plain<Unary::Acosh>},
    {.name = "Asinh", .since = 4, .run = plain<Unary::Asinh>},
    {.name = "Atanh", .since = 4, .run = plain<Unary::Atanh>},
    {.name = "Ceiling", .run = plain<Unary::Ceil>},
    {.name = "Negative", .run = plain<Unary::Negate>},
    {.name = "ReLU", .run = plain<Unary::Relu>},
    {.name = "SoftPlus", .since = 4, .run = plain<Unary::Softplus>},
    {.name = "SoftSign", .since = 9, .run = plain<Unary::Softsign>},
    {.name = "Mish", .since = 4, .run = plain<Unary::Mish>},
    {.name = "HSwish", .since = 4, .run = plain<Unary::HardSwish>},
    {.name = "LogicalNot", .run = plain<Unary::Not>},
    {.name = "BitwiseNot", .since = 13, .run = plain<Unary::Not>},
    {.name = "Add", .run = arithmetic<Binary::Add>, .reads = twoOperands},
    {.name = "Subtract", .run = arithmetic<Binary::Subtract>, .reads = twoOperands},
    {.name = "Multiply", .run = arithmetic<Binary::Multiply>, .reads = twoOperands},
    {.name = "Power", .run = arithmetic<Binary::Power>, .reads = twoOperands},
    {.name = "Maximum", .run = arithmetic<Binary::Max>, .reads = twoOperands},
    {.name = "Minimum", .run = arithmetic<Binary::Min>, .reads = twoOperands},
    {.name = "Mod", .run = arithmetic<Binary::Remainder>, .reads = twoOperands},
    {.name = "FloorMod", .run = arithmetic<Binary::Modulo>, .reads = twoOperands},
    {.name = "LogicalAnd", .run = arithmetic<Binary::And>, .reads = twoOperands},
    {.name = "LogicalOr", .run = arithmetic<Binary::Or>, .reads = twoOperands},
    {.name = "LogicalXor", .run = arithmetic<Binary::Xor>, .reads = twoOperands},
    {.name = "Xor", .run = arithmetic<Binary::Xor>, .reads = twoOperands},
    {.name = "BitwiseAnd", .since = 13, .run = arithmetic<Binary::And>, .reads = twoOperands},
    {.name = "BitwiseOr", .since = 13, .run = arithmetic<Binary::Or>, .reads = twoOperands},
    {.name = "BitwiseXor", .since = 13, .run = arithmetic<Binary::Xor>, .reads = twoOperands},
    {.name = "BitwiseLeftShift", .since = 15, .run = arithmetic<Binary::ShiftLeft>, .reads = twoOperands},
    {.name = "BitwiseRightShift", .since = 15, .run = arithmetic<Binary::ShiftRight>, .reads = twoOperands},
    {.name = "Equal", .run = comparison<Comparison::Equal>, .reads = twoOperands},
    {.name = "NotEqual", .run = comparison<Comparison::NotEqual>, .reads = twoOperands},
    {.name = "Less", .run = comparison<Comparison::Less>, .reads = twoOperands},
    {.name = "Greater", .run = comparison<Comparison::Greater>, .reads = twoOperands},
    {.name = "LessEqual", .run = comparison<Comparison::LessOrEqual>, .reads = twoOperands},
    {.name = "GreaterEqual", .run = comparison<Comparison::GreaterOrEqual>, .reads = twoOperands},
    {.name = "Divide", .run = division, .reads = {2, "auto_broadcast auto_broadcast.auto_broadcast_axis m_pythondiv"}},
    {.name = "SquaredDifference", .run = squaredDifference, .reads = twoOperands},
    {.name = "PReLU", .run = prelu, .reads = {2}},
    {.name = "PRelu", .run = prelu, .reads = {2}},
    {.name = "Select", .run = choose, .reads = {3, "", plainBroadcast}},
    {.name = "Clamp", .run = clamped, .reads = {1, "max min"}},
    {.name = "Elu", .run = elu, .reads = {1, "alpha"}},
    {.name = "Selu", .run = withTwoParameters<Unary::Selu>, .reads = {3}},
    {.name = "HardSigmoid", .run = withTwoParameters<Unary::HardSigmoid>, .reads = {3}},
    {.name = "HSigmoid", .since = 5, .run = hSigmoid},
    {.name = "Swish", .since = 4, .run = swish, .reads = {2}},
    {.name = "Gelu", .since = 2, .run = gelu, .reads = {1, "approximation_mode"}},
    {.name = "Round", .since = 5, .run = rounded, .reads = {1, "mode"}},
    {.name = "IsNaN", .since = 10, .run = ofClass<FloatClass::Nan>},
    {.name = "IsFinite", .since = 10, .run = ofClass<FloatClass::Finite>},
    {.name = "IsInf", .since = 10, .run = isInfinite, .reads = {1, "detect_negative detect_positive"}},
    {.name = "Identity", .since = 16, .run = identity},
    {.name = "Convert", .run = converted, .reads = {1, "destination_type"}},
    {.name = "ConvertLike", .run = convertedLike, .reads = {2}},
    {.name = "ConvertPromoteTypes",
     .since = 14,
     .run = promoted,
     .reads = {2, "", "promote_unsafe pytorch_scalar_promotion u64_integer_promotion_target"}},
    {.name = "FakeQuantize", .run = fakeQuantize, .reads = {5, "levels", plainBroadcast}},
    {.name = "FakeConvert", .since = 13, .run = fakeConvert, .reads = {3, "destination_type"}},
};

}  // namespace

std::optional<Grid> fakeQuantizeGrid(const OpCall& op) {
    if (op.node().op != "FakeQuantize") {
        return std::nullopt;
    }
    // A range may be given the wrong way round, to flip the sign.
    const auto limit = [&](Binary choice, std::size_t first) {
        return binary(choice, convert(op.input(first), DType::F32), convert(op.input(first + 1), DType::F32));
    };
    const Tensor lowest = limit(Binary::Min, 3);
    const Tensor highest = limit(Binary::Max, 3);
    return Grid{divide(subtract(highest, lowest), scalarLike(lowest, stepCount(op))), lowest, highest,
                limit(Binary::Min, 1), limit(Binary::Max, 1)};
}

OpFamily elementwiseOps() {
    return table;
}

}  // namespace graphstep::openvinoops

#include "executors/kernels/elementwise.h"

#include <bit>

#include "executors/kernels/fixed_point.h"
#include "executors/kernels/support.h"
#include "executors/ops/tosa/tosa_ops.h"

namespace graphstep::tosaops {
namespace {

using namespace kernels;
using tosaformat::version11;

template <Unary Function>
Values applyUnary(const Call& op) {
    return {unary(Function, op.input())};
}

template <Binary Operation>
Values applyBinary(const Call& op) {
    return {binary(Operation, op.input(0), op.input(1))};
}

template <Comparison Kind>
Values applyComparison(const Call& op) {
    return {compare(Kind, op.input(0), op.input(1))};
}

template <Shift Kind>
Values applyShift(const Call& op) {
    return {shiftBits(op.flag("round") ? Shift::RightRounded : Kind, op.input(0), op.input(1))};
}

template <Binary Operation>
Values extreme(const Call& op) {
    const Tensor& a = op.input(0);
    const Tensor& b = op.input(1);
    return {op.ignoresNan() ? binary(Operation, replaceNan(a, b), replaceNan(b, a)) : binary(Operation, a, b)};
}

Values mul(const Call& op) {
    if (isFloat(op.dtype())) {
        return {multiply(op.input(0), op.input(1))};
    }
    const Tensor product = multiply(widen(op.input(0)), widen(op.input(1)));
    return {convert(shiftBits(Shift::RightRounded, product, Tensor::scalar(op.integer("shift"))), op.resultType())};
}

Values negate(const Call& op) {
    if (op.dtype() == DType::I64 || isFloat(op.dtype())) {
        return {unary(Unary::Negate, op.input())};
    }
    const Tensor zeros = Tensor::scalar(checkedAdd(op.integer("input1_zp"), op.integer("output_zp")));
    const Tensor negated = subtract(zeros, widen(op.input()));
    return {convert(clamp(negated, double(lowestInteger(op.dtype())), double(highestInteger(op.dtype()))), op.dtype())};
}

Values clampToBounds(const Call& op) {
    const auto lowest = toScalar<double>(op.argument("min_val"));
    const Tensor x = op.ignoresNan() ? replaceNan(op.input(), scalarLike(op.input(), lowest)) : op.input();
    return {clamp(x, lowest, toScalar<double>(op.argument("max_val")))};
}

Values choose(const Call& op) {
    return {select(op.input(0), op.input(1), op.input(2))};
}

Values leadingZeros(const Call& op) {
    return {countLeadingZeros(op.input())};
}

Values tableLookUp(const Call& op) {
    return {lookUp(op.input(), op.argument("table"))};
}

Values cast(const Call& op) {
    const Tensor& x = op.input();
    if (isFloat(x.dtype()) && isInteger(op.resultType())) {
        return {roundToIntegers(x, op.resultType())};
    }
    return {convert(op.flag("input_unsigned") ? withoutSign(x) : x, op.resultType())};
}

/// From 1.0 on, unsigned data and its zero point travel in signed types, and flags say how to read the bits.
Values rescaleIntegers(const Call& op) {
    const auto typeOf = [&](DType declared, std::string_view flag) {
        return !op.flag(flag) || bitWidth(declared) > 16 ? declared : bitWidth(declared) == 8 ? DType::U8 : DType::U16;
    };
    const DType from = typeOf(op.dtype(), "input_unsigned");
    const DType to = typeOf(op.resultType(), "output_unsigned");
    const auto zeroPoint = [&](std::string_view name, DType type) {
        return isUnsignedInteger(type) ? toScalar<std::int64_t>(convert(op.argument(name), type)) : op.integer(name);
    };
    const RescaleOptions options{
        .multipliers = op.list("multiplier"),
        .shifts = op.list("shift"),
        .inputZero = zeroPoint("input_zp", from),
        .outputZero = zeroPoint("output_zp", to),
        .roundTwice = op.flag("double_round") || op.word("rounding_mode") == "DOUBLE_ROUND",
        .type = to,
    };
    return {rescale(op.input().reinterpreted(from), options).reinterpreted(op.resultType())};
}

Values divideShapesUp(const Call& op) {
    return {unary(Unary::Negate, binary(Binary::FloorDivide, unary(Unary::Negate, op.input(0)), op.input(1)))};
}

Values powersOfTwo(const Call& op) {
    return {shiftBits(Shift::Left, Tensor::scalar<std::int64_t>(1), op.input())};
}

template <bool RoundsUp>
Values logarithms(const Call& op) {
    Shape extents = op.list("input");
    for (std::int64_t& extent : extents) {
        const auto positive = std::uint64_t(requireInRange(extent, 1, INT64_MAX, "an extent"));
        extent = RoundsUp ? std::bit_width(positive - 1) : std::bit_width(positive) - 1;
    }
    return {Tensor::of(op.resultShape(), extents)};
}

constexpr OpEntry table[] = {
    row<applyUnary<Unary::Abs>>("ABS"),
    row<applyUnary<Unary::Not>>("BITWISE_NOT"),
    row<applyUnary<Unary::Ceil>>("CEIL"),
    row<applyUnary<Unary::Cos>>("COS", 9),
    row<applyUnary<Unary::Erf>>("ERF", 7),
    row<applyUnary<Unary::Exp>>("EXP"),
    row<applyUnary<Unary::Floor>>("FLOOR"),
    row<applyUnary<Unary::Log>>("LOG"),
    row<applyUnary<Unary::Not>>("LOGICAL_NOT"),
    row<applyUnary<Unary::Reciprocal>>("RECIPROCAL"),
    row<applyUnary<Unary::Rsqrt>>("RSQRT"),
    row<applyUnary<Unary::Sigmoid>>("SIGMOID"),
    row<applyUnary<Unary::Sin>>("SIN", 9),
    row<applyUnary<Unary::Tanh>>("TANH"),
    row<leadingZeros>("CLZ"),
    row<negate>("NEGATE"),
    row<clampToBounds>("CLAMP"),
    row<tableLookUp>("TABLE"),
    row<cast>("CAST"),
    row<rescaleIntegers>("RESCALE"),

    row<applyBinary<Binary::Add>>("ADD"),
    row<applyBinary<Binary::Subtract>>("SUB"),
    row<applyBinary<Binary::Divide>>("INTDIV"),
    row<applyBinary<Binary::Power>>("POW"),
    row<applyBinary<Binary::And>>("BITWISE_AND"),
    row<applyBinary<Binary::Or>>("BITWISE_OR"),
    row<applyBinary<Binary::Xor>>("BITWISE_XOR"),
    row<applyBinary<Binary::And>>("LOGICAL_AND"),
    row<applyBinary<Binary::Or>>("LOGICAL_OR"),
    row<applyBinary<Binary::Xor>>("LOGICAL_XOR"),
    row<applyShift<Shift::Left>>("LOGICAL_LEFT_SHIFT"),
    row<applyShift<Shift::RightLogical>>("LOGICAL_RIGHT_SHIFT"),
    row<applyShift<Shift::RightArithmetic>>("ARITHMETIC_RIGHT_SHIFT"),
    row<extreme<Binary::Max>>("MAXIMUM"),
    row<extreme<Binary::Min>>("MINIMUM"),
    row<mul>("MUL"),
    row<applyComparison<Comparison::Equal>>("EQUAL"),
    row<applyComparison<Comparison::Greater>>("GREATER"),
    row<applyComparison<Comparison::GreaterOrEqual>>("GREATER_EQUAL"),
    row<choose>("SELECT"),

    row<applyBinary<Binary::Add>>("ADD_SHAPE", 9),
    row<applyBinary<Binary::Subtract>>("SUB_SHAPE", 9),
    row<applyBinary<Binary::Multiply>>("MUL_SHAPE", 9),
    row<applyBinary<Binary::Divide>>("DIV_SHAPE", 9),
    row<applyBinary<Binary::FloorDivide>>("DIV_FLOOR_SHAPE", version11),
    row<divideShapesUp>("DIV_CEIL_SHAPE", version11),
    row<applyBinary<Binary::Modulo>>("MOD_SHAPE", version11),
    row<applyBinary<Binary::Max>>("MAX_SHAPE", version11),
    row<applyBinary<Binary::Min>>("MIN_SHAPE", version11),
    row<powersOfTwo>("EXP2_SHAPE", version11),
    row<logarithms<true>>("LOG2_CEIL_SHAPE", version11),
    row<logarithms<false>>("LOG2_FLOOR_SHAPE", version11),
};

}  // namespace

OpFamily elementwiseOps() {
    return table;
}

}  // namespace graphstep::tosaops

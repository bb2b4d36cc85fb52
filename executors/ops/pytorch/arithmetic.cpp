// Elementwise operators of several operands, which meet in one type.
#include <cmath>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/formula.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

DType pairType(const Call& call) {
    return call.commonType({"self", "other"});
}

Tensor argumentAs(const Call& call, std::string_view name, DType type) {
    return convert(call.tensor(name), type);
}

/// PyTorch computes 16-bit floats in 32 bits, and rounds once.
DType workingType(DType type) {
    return isFloat(type) ? realType(type) : type;
}

Tensor widened(const Call& call, std::string_view name, DType type) {
    return convert(argumentAs(call, name, type), workingType(type));
}

/// A factor or a divisor without axes is not rounded to a 16-bit type first.
Tensor factor(const Call& call, std::string_view name, DType type) {
    return call.tensor(name).rank() == 0 ? argumentAs(call, name, workingType(type)) : widened(call, name, type);
}

Values weightedSum(const Call& call, Binary operation, std::string_view first, std::string_view second) {
    const DType type = pairType(call);
    if (call.real("alpha", 1) == 1) {
        return {binary(operation, argumentAs(call, first, type), argumentAs(call, second, type))};
    }
    const Tensor term = multiply(widened(call, second, type), widened(call, "alpha", type));
    return {convert(binary(operation, widened(call, first, type), term), type)};
}

/// [..., 2]: the real and the imaginary parts.
Tensor partsOf(const Tensor& complex) {
    return Tensor::fromBytes(complex.dtype() == DType::C64 ? DType::F32 : DType::F64, joined(complex.shape(), {2}),
                             {complex.bytes(), std::size_t(complex.byteSize())});
}

Tensor complexOf(const Tensor& parts) {
    requireRankAtLeast(parts, 1, "the parts of complex numbers");
    const Shape shape = subShape(parts.shape(), 0, parts.rank() - 1);
    requireShape(parts, joined(shape, {2}), "the parts of complex numbers");
    requireType(parts, parts.dtype() == DType::F64 ? DType::F64 : DType::F32, "the parts of complex numbers");
    return Tensor::fromBytes(parts.dtype() == DType::F32 ? DType::C64 : DType::C128, shape,
                             {parts.bytes(), std::size_t(parts.byteSize())});
}

/// Rotary position embeddings are often written so.
Tensor complexProduct(const Tensor& a, const Tensor& b) {
    requireSameType(a, b);
    const std::vector<Tensor> x = splitEvenly(partsOf(a), -1, 2);
    const std::vector<Tensor> y = splitEvenly(partsOf(b), -1, 2);
    return complexOf(concat(
        {subtract(multiply(x[0], y[0]), multiply(x[1], y[1])), add(multiply(x[0], y[1]), multiply(x[1], y[0]))}, -1));
}

Values polar(const Call& call) {
    const auto part = [&](Unary function) {
        return multiply(call.tensor("abs"), unary(function, call.tensor("angle")));
    };
    return {complexOf(stack({part(Unary::Cos), part(Unary::Sin)}, -1))};
}

Values product(const Call& call) {
    const DType type = pairType(call);
    if (isComplex(type)) {
        return {complexProduct(call.self(), call.tensor("other"))};
    }
    return {convert(multiply(widened(call, "self", type), factor(call, "other", type)), type)};
}

/// As Python's, which is not the floor of a rounded quotient: 1 // 0.1 is 9.
double flooredQuotient(double a, double b) {
    if (b == 0) {
        return a / b;
    }
    const double remainder = std::fmod(a, b);
    return std::round((a - remainder) / b) - (remainder != 0 && (b < 0) != (remainder < 0) ? 1 : 0);
}

Values floorQuotient(const Call& call) {
    const DType type = pairType(call);
    const Tensor a = widened(call, "self", type);
    const Tensor b = factor(call, "other", type);
    return {convert(isFloat(type) ? applyFormula(a, b, flooredQuotient) : binary(Binary::FloorDivide, a, b), type)};
}

Values quotient(const Call& call) {
    enum class Mode : std::uint8_t { Exact, Truncated, Floored };
    const Mode mode = call.op().choice<Mode>(
        "rounding_mode", {{"none", Mode::Exact}, {"trunc", Mode::Truncated}, {"floor", Mode::Floored}});
    if (mode == Mode::Floored) {
        return floorQuotient(call);
    }
    const DType type = mode == Mode::Exact ? call.floatFor(pairType(call)) : pairType(call);
    const Tensor result = divide(widened(call, "self", type), factor(call, "other", type));
    return {convert(mode == Mode::Truncated ? unary(Unary::Truncate, result) : result, type)};
}

Values power(const Call& call) {
    const DType type = call.commonType({"self", "exponent"});
    const Tensor base = widened(call, "self", type);
    const Operand exponent = call.operand("exponent");
    const double fixed = exponent.isNumber ? toScalar<double>(exponent.tensor) : 1;
    if (isFloat(type) && std::abs(fixed) == 0.5) {
        return {convert(unary(fixed > 0 ? Unary::Sqrt : Unary::Rsqrt, base), type)};
    }
    return {convert(fixed == 2 ? multiply(base, base) : binary(Binary::Power, base, widened(call, "exponent", type)),
                    type)};
}

template <Binary Operation>
Values combine(const Call& call) {
    const DType type = pairType(call);
    return {binary(Operation, argumentAs(call, "self", type), argumentAs(call, "other", type))};
}

template <Binary Operation>
Values combineTruths(const Call& call) {
    return {binary(Operation, argumentAs(call, "self", DType::Bool), argumentAs(call, "other", DType::Bool))};
}

template <Comparison Relation>
Values relate(const Call& call) {
    const DType type = pairType(call);
    return {compare(Relation, argumentAs(call, "self", type), argumentAs(call, "other", type))};
}

Values byFormula(const Call& call, double (*formula)(double, double)) {
    const DType type = call.floatFor(pairType(call));
    return {applyFormula(argumentAs(call, "self", type), argumentAs(call, "other", type), formula)};
}

double logOfSum(double a, double b) {
    return std::isinf(a) && a == b ? a : std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

double timesLog(double a, double b) {
    return a == 0 && !std::isnan(b) ? 0 : a * std::log(b);
}

template <Binary Operation>
Values extremeOfNumbers(const Call& call) {
    const Tensor a = argumentAs(call, "self", pairType(call));
    const Tensor b = argumentAs(call, "other", pairType(call));
    return {binary(Operation, select(compare(Comparison::Equal, a, a), a, b),
                   select(compare(Comparison::Equal, b, b), b, a))};
}

Values isClose(const Call& call) {
    const double relative = call.real("rtol", 1e-5);
    const double absolute = call.real("atol", 1e-8);
    const bool nansAreEqual = call.flag("equal_nan");
    const auto close = [=](double a, double b) {
        return a == b || (nansAreEqual && std::isnan(a) && std::isnan(b)) ||
               (std::isfinite(a - b) && std::abs(a - b) <= absolute + relative * std::abs(b));
    };
    return {convert(applyFormula(argumentAs(call, "self", DType::F64), call.tensor("other"), close), DType::Bool)};
}

Values clampBetween(const Call& call) {
    const DType type = call.commonType({"self", "min", "max"});
    Tensor result = argumentAs(call, "self", type);
    if (call.has("min")) {
        result = binary(Binary::Max, result, argumentAs(call, "min", type));
    }
    return {call.has("max") ? binary(Binary::Min, result, argumentAs(call, "max", type)) : result};
}

Values where(const Call& call) {
    const DType type = pairType(call);
    return {select(argumentAs(call, "condition", DType::Bool), argumentAs(call, "self", type),
                   argumentAs(call, "other", type))};
}

Values maskedFill(const Call& call) {
    return {select(call.tensor("mask"), argumentAs(call, "value", call.self().dtype()), call.self())};
}

Values interpolate(const Call& call) {
    const DType type = call.self().dtype();
    const Tensor start = widened(call, "self", type);
    const Tensor way = subtract(widened(call, "end", type), start);
    return {convert(add(start, multiply(factor(call, "weight", type), way)), type)};
}

template <Binary Operation>
Values addCombination(const Call& call) {
    const DType type = call.commonType({"self", "tensor1", "tensor2"});
    Tensor term = widened(call, "tensor1", type);
    term = call.has("value") ? multiply(factor(call, "value", type), term) : term;
    return {convert(add(widened(call, "self", type), binary(Operation, term, widened(call, "tensor2", type))), type)};
}

// clang-format off
constexpr Overloads table[] = {
    {"add[_].Tensor add[_].Scalar", "other alpha", [](const Call& call) { return weightedSum(call, Binary::Add, "self", "other"); }},
    {"sub[_].Tensor sub[_].Scalar subtract.Tensor", "other alpha", [](const Call& call) { return weightedSum(call, Binary::Subtract, "self", "other"); }},
    {"rsub.Tensor rsub.Scalar", "other alpha", [](const Call& call) { return weightedSum(call, Binary::Subtract, "other", "self"); }},
    {"mul[_].Tensor mul[_].Scalar multiply.Tensor", "other", product},
    {"div[_].Tensor div[_].Scalar div[_].Tensor_mode div[_].Scalar_mode true_divide[_].Tensor divide.Tensor", "other rounding_mode", quotient},
    {"floor_divide floor_divide_.Tensor", "other", floorQuotient},
    {"remainder[_].Tensor remainder[_].Scalar remainder.Scalar_Tensor", "other", combine<Binary::Modulo>},
    {"fmod[_].Tensor fmod[_].Scalar", "other", combine<Binary::Remainder>},
    {"pow.Tensor_Tensor pow.Tensor_Scalar pow[_].Scalar pow_.Tensor", "exponent", power},
    {"maximum max.other", "other", combine<Binary::Max>},
    {"minimum min.other", "other", combine<Binary::Min>},
    {"fmax", "other", extremeOfNumbers<Binary::Max>},
    {"fmin", "other", extremeOfNumbers<Binary::Min>},
    {"atan2[_]", "other", [](const Call& call) { return byFormula(call, [](double a, double b) { return std::atan2(a, b); }); }},
    {"hypot[_]", "other", [](const Call& call) { return byFormula(call, [](double a, double b) { return std::hypot(a, b); }); }},
    {"copysign[_].Tensor copysign[_].Scalar", "other", [](const Call& call) { return byFormula(call, [](double a, double b) { return std::copysign(a, b); }); }},
    {"logaddexp", "other", [](const Call& call) { return byFormula(call, logOfSum); }},
    {"xlogy[_].Tensor", "other", [](const Call& call) { return byFormula(call, timesLog); }},
    {"lerp[_].Scalar lerp[_].Tensor", "end weight", interpolate},
    {"addcmul[_]", "tensor1 tensor2 value", addCombination<Binary::Multiply>},
    {"addcdiv[_]", "tensor1 tensor2 value", addCombination<Binary::Divide>},
    {"clamp[_] clamp[_].Tensor clip[_] clip[_].Tensor clamp_min[_] clamp_min[_].Tensor clamp_max[_] clamp_max[_].Tensor", "min max", clampBetween},
    {"where.self where.ScalarSelf where.ScalarOther where.Scalar", "condition other", where},
    {"masked_fill[_].Scalar masked_fill[_].Tensor", "mask value", maskedFill},

    {"bitwise_and[_].Tensor bitwise_and[_].Scalar __and__.Tensor __and__.Scalar __iand__.Tensor", "other", combine<Binary::And>},
    {"bitwise_or[_].Tensor bitwise_or[_].Scalar __or__.Tensor __or__.Scalar __ior__.Tensor", "other", combine<Binary::Or>},
    {"bitwise_xor[_].Tensor bitwise_xor[_].Scalar __xor__.Tensor __xor__.Scalar __ixor__.Tensor", "other", combine<Binary::Xor>},
    {"bitwise_left_shift[_].Tensor bitwise_left_shift.Tensor_Scalar __lshift__.Tensor __lshift__.Scalar", "other", combine<Binary::ShiftLeft>},
    {"bitwise_right_shift[_].Tensor bitwise_right_shift.Tensor_Scalar __rshift__.Tensor __rshift__.Scalar", "other", combine<Binary::ShiftRight>},
    {"logical_and[_]", "other", combineTruths<Binary::And>},
    {"logical_or[_]", "other", combineTruths<Binary::Or>},
    {"logical_xor[_]", "other", combineTruths<Binary::Xor>},

    {"eq[_].Tensor eq[_].Scalar", "other", relate<Comparison::Equal>},
    {"ne[_].Tensor ne[_].Scalar", "other", relate<Comparison::NotEqual>},
    {"lt[_].Tensor lt[_].Scalar", "other", relate<Comparison::Less>},
    {"le[_].Tensor le[_].Scalar", "other", relate<Comparison::LessOrEqual>},
    {"gt[_].Tensor gt[_].Scalar", "other", relate<Comparison::Greater>},
    {"ge[_].Tensor ge[_].Scalar", "other", relate<Comparison::GreaterOrEqual>},
    {"isclose", "other rtol atol equal_nan", isClose},

    {"polar", "abs angle", polar},
    {"view_as_complex", "", [](const Call& call) -> Values { return {complexOf(call.self())}; }},
    {"view_as_real", "", [](const Call& call) -> Values {
        requireType(call.self(), call.self().dtype() == DType::C128 ? DType::C128 : DType::C64, "self");
        return {partsOf(call.self())};
    }},
};
// clang-format on

}  // namespace

OverloadTable arithmeticOps() {
    return table;
}

}  // namespace graphstep::pytorchops

// Functions of one tensor, element by element, and the activations.
#include <cmath>
#include <numbers>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/formula.h"
#include "executors/kernels/generate.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;
using std::numbers::pi;

Tensor selfAsFloat(const Call& call) {
    return convert(call.self(), call.floatFor(call.self().dtype()));
}

template <Unary Function>
Values inOwnType(const Call& call) {
    return {unary(Function, call.self())};
}

template <Unary Function>
Values inFloats(const Call& call) {
    return {unary(Function, selfAsFloat(call))};
}

Values byFormula(const Call& call, const std::function<double(double)>& formula) {
    return {applyFormula(selfAsFloat(call), formula)};
}

template <FloatClass Wanted>
Values classify(const Call& call) {
    return {isOfClass(Wanted, selfAsFloat(call))};
}

Values sign(const Call& call) {
    const Tensor x = call.self();
    return {select(compare(Comparison::Equal, x, x), unary(Unary::Sign, x), scalarLike(x, 0))};
}

Values signBit(const Call& call) {
    const Tensor signs = applyFormula(selfAsFloat(call), [](double x) { return std::signbit(x) ? 1 : 0; });
    return {convert(signs, DType::Bool)};
}

Values square(const Call& call) {
    const Tensor x = convert(call.self(), call.self().dtype() == DType::Bool ? DType::I64 : call.self().dtype());
    return {multiply(x, x)};
}

Values roundToDecimals(const Call& call) {
    const Tensor x = widen(call.self());
    const double decimals = call.real("decimals");
    const Tensor power = scalarLike(x, std::pow(10.0, std::abs(decimals)));
    const Tensor rounded = unary(Unary::RoundHalfEven, decimals < 0 ? divide(x, power) : multiply(x, power));
    return {convert(decimals < 0 ? multiply(rounded, power) : divide(rounded, power), call.self().dtype())};
}

Values logit(const Call& call) {
    const double margin = call.real("eps", -1);
    return byFormula(call, [=](double x) {
        x = margin < 0 ? x : x < margin ? margin : x > 1 - margin ? 1 - margin : x;
        return std::log(x / (1 - x));
    });
}

Values replaceNonFinite(const Call& call) {
    if (!isFloat(call.self().dtype())) {
        return {call.self()};
    }
    const double largest = largestFloat(call.self().dtype());
    const double nan = call.real("nan", 0);
    const double above = call.real("posinf", largest);
    const double below = call.real("neginf", -largest);
    return byFormula(call, [=](double x) { return std::isnan(x) ? nan : !std::isinf(x) ? x : x > 0 ? above : below; });
}

Values gelu(const Call& call) {
    return {
        unary(call.op().choice<Unary>("approximate", {{"none", Unary::Gelu}, {"tanh", Unary::GeluTanh}}), call.self())};
}

Values hardTanh(const Call& call) {
    const Tensor lowest = convert(call.optionalTensor("min_val").value_or(Tensor::scalar(-1.0)), call.self().dtype());
    const Tensor highest = convert(call.optionalTensor("max_val").value_or(Tensor::scalar(1.0)), call.self().dtype());
    return {clamp(call.self(), &lowest, &highest)};
}

Values elu(const Call& call) {
    const double alpha = call.real("alpha", 1);
    const double scale = call.real("scale", 1);
    const double inputScale = call.real("input_scale", 1);
    if (inputScale == 1) {
        return {unary(Unary::Selu, call.self(), alpha, scale)};
    }
    return byFormula(call, [=](double x) { return scale * (x > 0 ? x : alpha * std::expm1(x * inputScale)); });
}

Values selu(const Call& call) {
    return {unary(Unary::Selu, call.self(), 1.6732632423543772, 1.0507009873554805)};
}

Values softplus(const Call& call) {
    const double beta = call.real("beta", 1);
    const double threshold = call.real("threshold", 20);
    return byFormula(call, [=](double x) { return x * beta > threshold ? x : std::log1p(std::exp(x * beta)) / beta; });
}

Values logSigmoid(const Call& call) {
    return byFormula(call, [](double x) { return std::min(x, 0.0) - std::log1p(std::exp(-std::abs(x))); });
}

Values threshold(const Call& call) {
    const Tensor x = call.self();
    const Tensor isLow = compare(Comparison::LessOrEqual, x, convert(call.tensor("threshold"), x.dtype()));
    return {select(isLow, convert(call.tensor("value"), x.dtype()), x)};
}

template <bool IsSoft>
Values shrink(const Call& call) {
    const double bound = call.real("lambd", 0.5);
    return {unary(Unary::Shrink, call.self(), bound, IsSoft ? bound : 0)};
}

Values gatedLinearUnit(const Call& call) {
    const std::vector<Tensor> halves = splitEvenly(widen(call.self()), call.axis("dim", -1), 2);
    return {convert(multiply(halves[0], unary(Unary::Sigmoid, halves[1])), call.self().dtype())};
}

Values parametricRelu(const Call& call) {
    const Tensor slopes = call.tensor("weight");
    const Tensor x = call.self();
    return {binary(Binary::PRelu, x, slopes.size() == 1 ? slopes.reshaped({}) : alongAxis(slopes, 1, x.rank()))};
}

/// While training, the mask is not the one that PyTorch would draw. `sharedFrom` is the first axis that shares it.
Values dropOut(const Call& call, std::int64_t sharedFrom) {
    const Tensor x = call.self();
    const double chance = call.real("p");
    if (!call.flag("train", true) || chance == 0) {
        return {x, call.op().wantsOutput(1) ? Value(Tensor::filled(DType::Bool, x.shape(), 1)) : Value()};
    }
    Shape shape = x.shape();
    std::fill(shape.begin() + std::min(sharedFrom, x.rank()), shape.end(), 1);
    const Tensor kept =
        compare(Comparison::GreaterOrEqual, randomUniform(shape, call.op().seed()), Tensor::scalar(chance));
    return {multiply(x, scaled(convert(kept, x.dtype()), chance < 1 ? 1 / (1 - chance) : 0)), kept};
}

// clang-format off
constexpr Overloads table[] = {
    {"abs[_]", "", inOwnType<Unary::Abs>},
    {"neg[_]", "", inOwnType<Unary::Negate>},
    {"floor[_]", "", inOwnType<Unary::Floor>},
    {"ceil[_]", "", inOwnType<Unary::Ceil>},
    {"trunc[_]", "", inOwnType<Unary::Truncate>},
    {"round[_]", "", inOwnType<Unary::RoundHalfEven>},
    {"round[_].decimals", "decimals", roundToDecimals},
    {"bitwise_not[_]", "", inOwnType<Unary::Not>},
    {"logical_not[_]", "", [](const Call& call) -> Values { return {unary(Unary::Not, convert(call.self(), DType::Bool))}; }},
    {"sign[_] sgn[_]", "", sign},
    {"signbit", "", signBit},
    {"square[_]", "", square},
    {"frac[_]", "", [](const Call& call) { return byFormula(call, [](double x) { return x - std::trunc(x); }); }},
    {"nan_to_num[_]", "nan posinf neginf", replaceNonFinite},
    {"isnan", "", classify<FloatClass::Nan>},
    {"isinf", "", classify<FloatClass::Infinite>},
    {"isposinf", "", classify<FloatClass::PositiveInfinite>},
    {"isneginf", "", classify<FloatClass::NegativeInfinite>},
    {"isfinite", "", classify<FloatClass::Finite>},

    {"reciprocal[_]", "", inFloats<Unary::Reciprocal>},
    {"sqrt[_]", "", inFloats<Unary::Sqrt>},
    {"rsqrt[_]", "", inFloats<Unary::Rsqrt>},
    {"exp[_]", "", inFloats<Unary::Exp>},
    {"expm1[_]", "", inFloats<Unary::Expm1>},
    {"log[_]", "", inFloats<Unary::Log>},
    {"log1p[_]", "", inFloats<Unary::Log1p>},
    {"erf[_]", "", inFloats<Unary::Erf>},
    {"sin[_]", "", inFloats<Unary::Sin>},
    {"cos[_]", "", inFloats<Unary::Cos>},
    {"tan[_]", "", inFloats<Unary::Tan>},
    {"asin[_]", "", inFloats<Unary::Asin>},
    {"acos[_]", "", inFloats<Unary::Acos>},
    {"atan[_]", "", inFloats<Unary::Atan>},
    {"sinh[_]", "", inFloats<Unary::Sinh>},
    {"cosh[_]", "", inFloats<Unary::Cosh>},
    {"tanh[_]", "", inFloats<Unary::Tanh>},
    {"asinh[_]", "", inFloats<Unary::Asinh>},
    {"acosh[_]", "", inFloats<Unary::Acosh>},
    {"atanh[_]", "", inFloats<Unary::Atanh>},
    {"exp2[_]", "", [](const Call& call) { return byFormula(call, [](double x) { return std::exp2(x); }); }},
    {"log2[_]", "", [](const Call& call) { return byFormula(call, [](double x) { return std::log2(x); }); }},
    {"log10[_]", "", [](const Call& call) { return byFormula(call, [](double x) { return std::log10(x); }); }},
    {"erfc[_]", "", [](const Call& call) { return byFormula(call, [](double x) { return std::erfc(x); }); }},
    {"sinc[_]", "", [](const Call& call) { return byFormula(call, [](double x) { return x == 0 ? 1 : std::sin(pi * x) / (pi * x); }); }},
    {"deg2rad[_]", "", [](const Call& call) -> Values { return {scaled(selfAsFloat(call), pi / 180)}; }},
    {"rad2deg[_]", "", [](const Call& call) -> Values { return {scaled(selfAsFloat(call), 180 / pi)}; }},
    {"logit[_]", "eps", logit},

    {"relu[_]", "", inOwnType<Unary::Relu>},
    {"sigmoid[_]", "", inFloats<Unary::Sigmoid>},
    {"silu[_]", "", inFloats<Unary::Swish>},
    {"mish[_]", "", inFloats<Unary::Mish>},
    {"hardswish[_]", "", inFloats<Unary::HardSwish>},
    {"hardsigmoid[_]", "", [](const Call& call) -> Values { return {unary(Unary::HardSigmoid, call.self(), 1.0 / 6, 0.5)}; }},
    {"relu6[_]", "", [](const Call& call) -> Values { return {clamp(call.self(), 0.0, 6.0)}; }},
    {"hardtanh[_]", "min_val max_val", hardTanh},
    {"leaky_relu[_]", "negative_slope", [](const Call& call) -> Values { return {unary(Unary::LeakyRelu, call.self(), call.real("negative_slope", 0.01))}; }},
    {"celu[_]", "alpha", [](const Call& call) -> Values { return {unary(Unary::Celu, call.self(), call.real("alpha", 1))}; }},
    {"elu[_]", "alpha scale input_scale", elu},
    {"selu[_]", "", selu},
    {"gelu", "approximate", gelu},
    {"softplus", "beta threshold", softplus},
    {"log_sigmoid", "", logSigmoid},
    {"threshold[_]", "threshold value", threshold},
    {"softshrink", "lambd", shrink<true>},
    {"hardshrink", "lambd", shrink<false>},
    {"glu", "dim", gatedLinearUnit},
    {"prelu", "weight", parametricRelu},
    {"dropout[_] native_dropout", "p train", [](const Call& call) { return dropOut(call, call.self().rank()); }},
    {"feature_dropout[_]", "p train", [](const Call& call) { return dropOut(call, 2); }},
    {"alpha_dropout feature_alpha_dropout", "p train=false", [](const Call& call) -> Values { return {call.self()}; }},
};
// clang-format on

}  // namespace

OverloadTable functionOps() {
    return table;
}

}  // namespace graphstep::pytorchops

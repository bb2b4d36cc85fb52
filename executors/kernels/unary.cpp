#include <numbers>
#include <optional>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Widens a chunk at a time into T, has `transform` change it in place, and rounds it to `resultType`.
template <typename T>
Tensor mapChunks(const Tensor& x, DType resultType, const std::function<void(std::span<T>)>& transform) {
    Tensor result = Tensor::uninitialized(resultType, x.shape());
    parallelFor(x.size(), grainFor(2), [&](std::int64_t begin, std::int64_t end) {
        constexpr std::int64_t chunk = 1024;
        T buffer[chunk];
        for (std::int64_t at = begin; at < end; at += chunk) {
            const std::int64_t count = std::min(chunk, end - at);
            convertElements(x.dtype(), x.bytes() + at * elementSize(x.dtype()), dtypeOf<T>(), buffer, count);
            transform({buffer, std::size_t(count)});
            convertElements(dtypeOf<T>(), buffer, resultType, result.mutableBytes() + at * elementSize(resultType),
                            count);
        }
    });
    return result;
}

std::optional<hot::Function> vectorised(Unary function) {
    constexpr std::pair<Unary, hot::Function> table[] = {
        {Unary::Exp, hot::Function::Exp},
        {Unary::Log, hot::Function::Log},
        {Unary::Sqrt, hot::Function::Sqrt},
        {Unary::Tanh, hot::Function::Tanh},
        {Unary::Erf, hot::Function::Erf},
        {Unary::Sigmoid, hot::Function::Sigmoid},
        {Unary::Relu, hot::Function::Relu},
        {Unary::RoundHalfEven, hot::Function::Round},
        {Unary::Gelu, hot::Function::Gelu},
        {Unary::GeluTanh, hot::Function::GeluTanh},
        {Unary::HardSwish, hot::Function::HardSwish},
    };
    for (const auto& [slow, fast] : table) {
        if (slow == function) {
            return fast;
        }
    }
    return std::nullopt;
}

double sigmoid(double x) {
    return 1 / (1 + std::exp(-x));
}

double softplus(double x) {
    return x > 0 ? x + std::log1p(std::exp(-x)) : std::log1p(std::exp(x));
}

void applyReal(Unary function, std::span<double> values, double alpha, double beta) {
    const auto each = [&](auto f) {
        for (double& value : values) {
            value = f(value);
        }
    };
    constexpr double rootTwoOverPi = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    // Every comparison is written so that NaN takes a branch which passes it on.
    // clang-format off
    switch (function) {
        case Unary::Abs: return each([](double x) { return std::abs(x); });
        case Unary::Negate: return each([](double x) { return -x; });
        case Unary::Sign: return each([](double x) { return x > 0 ? 1 : x < 0 ? -1 : x; });
        case Unary::Floor: return each([](double x) { return std::floor(x); });
        case Unary::Ceil: return each([](double x) { return std::ceil(x); });
        case Unary::Truncate: return each([](double x) { return std::trunc(x); });
        case Unary::RoundHalfEven: return each([](double x) { return std::nearbyint(x); });
        case Unary::RoundHalfAway: return each([](double x) { return std::round(x); });
        case Unary::Reciprocal: return each([](double x) { return 1 / x; });
        case Unary::Sqrt: return each([](double x) { return std::sqrt(x); });
        case Unary::Rsqrt: return each([](double x) { return 1 / std::sqrt(x); });
        case Unary::Exp: return each([](double x) { return std::exp(x); });
        case Unary::Expm1: return each([](double x) { return std::expm1(x); });
        case Unary::Log1p: return each([](double x) { return std::log1p(x); });
        case Unary::Log: return each([](double x) { return std::log(x); });
        case Unary::Erf: return each([](double x) { return std::erf(x); });
        case Unary::Sin: return each([](double x) { return std::sin(x); });
        case Unary::Cos: return each([](double x) { return std::cos(x); });
        case Unary::Tan: return each([](double x) { return std::tan(x); });
        case Unary::Asin: return each([](double x) { return std::asin(x); });
        case Unary::Acos: return each([](double x) { return std::acos(x); });
        case Unary::Atan: return each([](double x) { return std::atan(x); });
        case Unary::Sinh: return each([](double x) { return std::sinh(x); });
        case Unary::Cosh: return each([](double x) { return std::cosh(x); });
        case Unary::Tanh: return each([](double x) { return std::tanh(x); });
        case Unary::Asinh: return each([](double x) { return std::asinh(x); });
        case Unary::Acosh: return each([](double x) { return std::acosh(x); });
        case Unary::Atanh: return each([](double x) { return std::atanh(x); });
        case Unary::Relu: return each([](double x) { return x < 0 ? 0 : x; });
        case Unary::Sigmoid: return each([](double x) { return sigmoid(x); });
        case Unary::Softplus: return each([](double x) { return softplus(x); });
        case Unary::Softsign: return each([](double x) { return x / (1 + std::abs(x)); });
        case Unary::Mish: return each([](double x) { return x * std::tanh(softplus(x)); });
        case Unary::Gelu: return each([](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); });
        case Unary::GeluTanh:
            return each([](double x) { return x * sigmoid(2 * rootTwoOverPi * (x + 0.044715 * x * x * x)); });
        case Unary::HardSwish: return each([](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; });
        case Unary::Affine: return each([=](double x) { return alpha * x + beta; });
        case Unary::ScaledTanh: return each([=](double x) { return alpha * std::tanh(beta * x); });
        case Unary::LeakyRelu: return each([=](double x) { return x < 0 ? alpha * x : x; });
        case Unary::ThresholdedRelu: return each([=](double x) { return x <= alpha ? 0 : x; });
        case Unary::Elu: return each([=](double x) { return x < 0 ? alpha * std::expm1(x) : x; });
        case Unary::Selu: return each([=](double x) { return beta * (x < 0 ? alpha * std::expm1(x) : x); });
        case Unary::Celu: return each([=](double x) { return x < 0 ? alpha * std::expm1(x / alpha) : x; });
        case Unary::HardSigmoid: return each([=](double x) { return std::clamp(alpha * x + beta, 0.0, 1.0); });
        case Unary::Swish: return each([=](double x) { return x * sigmoid(alpha * x); });
        case Unary::Shrink: return each([=](double x) { return x < -alpha ? x + beta : x <= alpha ? 0 : x - beta; });
        case Unary::Not: fail(ErrorKind::InvalidValue, "the operand must have type bool or an integer type");
    }
    // clang-format on
}

std::optional<Tensor> exactOnIntegers(Unary function, const Tensor& x) {
    const auto each = [&](auto f) {
        return mapChunks<std::int64_t>(x, x.dtype(), [&](std::span<std::int64_t> values) {
            std::transform(values.begin(), values.end(), values.begin(), f);
        });
    };
    const auto negate = [](std::int64_t v) { return productOf<std::int64_t>(v, -1); };
    const bool isSigned = isSignedInteger(x.dtype());
    switch (function) {
        case Unary::Floor:
        case Unary::Ceil:
        case Unary::Truncate:
        case Unary::RoundHalfEven:
        case Unary::RoundHalfAway:
            return x;
        case Unary::Abs:
            return isSigned ? each([&](std::int64_t v) { return v < 0 ? negate(v) : v; }) : x;
        case Unary::Relu:
            return isSigned ? each([](std::int64_t v) { return std::max<std::int64_t>(v, 0); }) : x;
        case Unary::Negate:
            return each(negate);
        case Unary::Sign:
            return each([&](std::int64_t v) { return isSigned && v < 0 ? -1 : int(v != 0); });
        case Unary::Not:
            return each([isBool = x.dtype() == DType::Bool](std::int64_t v) { return isBool ? v ^ 1 : ~v; });
        default:
            return std::nullopt;
    }
}

}  // namespace

Tensor unary(Unary function, const Tensor& x, double alpha, double beta) {
    const DType wide = computeType(x.dtype());
    if (isInteger(wide)) {
        if (std::optional<Tensor> exact = exactOnIntegers(function, x)) {
            return *exact;
        }
    }
    const std::optional<hot::Function> fast = vectorised(function);
    if (fast && x.dtype() == DType::F32) {
        Tensor result = Tensor::uninitialized(DType::F32, x.shape());
        parallelFor(x.size(), grainFor(2), [&](std::int64_t begin, std::int64_t end) {
            hot::apply(*fast, &x.data<float>()[begin], &result.mutableData<float>()[begin], end - begin);
        });
        return result;
    }
    if (fast && wide == DType::F32) {
        return mapChunks<float>(x, x.dtype(), [&](std::span<float> values) {
            hot::apply(*fast, values.data(), values.data(), std::ssize(values));
        });
    }
    return mapChunks<double>(x, x.dtype(), [&](std::span<double> values) { applyReal(function, values, alpha, beta); });
}

Tensor isOfClass(FloatClass wanted, const Tensor& x) {
    requireFloat(x, "the operand");
    return mapChunks<double>(x, DType::Bool, [&](std::span<double> values) {
        for (double& value : values) {
            const FloatClass found = std::isfinite(value) ? FloatClass::Finite
                                     : std::isnan(value)  ? FloatClass::Nan
                                     : value > 0          ? FloatClass::PositiveInfinite
                                                          : FloatClass::NegativeInfinite;
            value = double(found == wanted || (wanted == FloatClass::Infinite && std::isinf(value)));
        }
    });
}

}  // namespace graphstep::kernels

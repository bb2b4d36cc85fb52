#include "executors/kernels/hot/rows.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

namespace graphstep::hot {
namespace {

constexpr std::int64_t lanes = 16;
using Block = Eigen::Array<float, lanes, 1>;

// The tail is padded to a whole block, because Eigen's scalar code rounds differently from its vector code.
template <typename F>
[[gnu::flatten]] void mapBlocks(const float* x, float* y, std::int64_t count, F function) {
    Block padded = Block::Ones();
    for (std::int64_t i = 0; i < count; i += lanes) {
        const std::int64_t rest = count - i;
        if (rest < lanes) {
            std::copy_n(x + i, rest, padded.data());
        }
        const Block result = function(Block(Eigen::Map<const Block>(rest < lanes ? padded.data() : x + i)));
        if (rest < lanes) {
            std::copy_n(result.data(), rest, y + i);
        } else {
            Eigen::Map<Block>(y + i) = result;
        }
    }
}

// `y` is an operand or lies apart from it. The compiler's own test for overlap would take the first for a reason not to
// use vectors.
template <typename F>
void mapElements(const float* x, float* y, std::int64_t count, F function) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) {
        y[i] = function(x[i]);
    }
}

template <typename F>
void combineWith(Operand a, Operand b, float* y, std::int64_t count, F function) {
    if (a.repeated && b.repeated) {
        std::fill_n(y, count, function(*a.data, *b.data));
    } else if (a.repeated) {
        mapElements(b.data, y, count, [&, left = *a.data](float right) { return function(left, right); });
    } else if (b.repeated) {
        mapElements(a.data, y, count, [&, right = *b.data](float left) { return function(left, right); });
    } else {
#pragma omp simd
        for (std::int64_t i = 0; i < count; ++i) {
            y[i] = function(a.data[i], b.data[i]);
        }
    }
}

template <typename F>
double sumWith(const float* x, std::int64_t count, F term) {
    double partial[lanes] = {};
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
        for (std::int64_t lane = 0; lane < lanes; ++lane) {
            partial[lane] += term(x[i + lane]);
        }
    }
    double total = 0;
    for (; i < count; ++i) {
        total += term(x[i]);
    }
    for (const double part : partial) {
        total += part;
    }
    return total;
}

}  // namespace

void apply(Function function, const float* x, float* y, std::int64_t count) {
    constexpr float rootHalf = std::numbers::sqrt2_v<float> / 2;
    constexpr float rootTwoOverPi = std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
    switch (function) {
        case Function::Exp:
            return mapBlocks(x, y, count, [](const Block& v) -> Block { return v.exp(); });
        case Function::Tanh:
            return mapBlocks(x, y, count, [](const Block& v) -> Block { return v.tanh(); });
        case Function::Erf:
            return mapBlocks(x, y, count, [](const Block& v) -> Block { return v.erf(); });
        case Function::Sigmoid:
            return mapBlocks(x, y, count, [](const Block& v) -> Block { return 1.0F / (1.0F + (-v).exp()); });
        case Function::Gelu:
            return mapBlocks(x, y, count, [](const Block& v) -> Block { return 0.5F * v * (-rootHalf * v).erfc(); });
        case Function::GeluTanh:
            // (1 + tanh(u)) / 2 is sigmoid(2u), which does not cancel for negative u.
            return mapBlocks(x, y, count, [](const Block& v) -> Block {
                return v / (1.0F + (-2 * rootTwoOverPi * (v + 0.044715F * v * v * v)).exp());
            });
        case Function::Log:
            // Eigen's own treats denormal numbers as the smallest normal one.
            std::transform(x, x + count, y, [](float v) { return std::log(v); });
            return;
        case Function::Sqrt:
            mapElements(x, y, count, [](float v) { return std::sqrt(v); });
            return;
        case Function::Round:
            mapElements(x, y, count, [](float v) { return std::nearbyint(v); });
            return;
        case Function::HardSwish:
            mapElements(x, y, count, [](float v) { return v * (std::clamp(v + 3, 0.0F, 6.0F) / 6); });
            return;
        case Function::Relu:
            mapElements(x, y, count, [](float v) { return v < 0 ? 0.0F : v; });
            return;
    }
}

void combine(Arithmetic arithmetic, Operand a, Operand b, float* y, std::int64_t count) {
    switch (arithmetic) {
        case Arithmetic::Add:
            return combineWith(a, b, y, count, [](float l, float r) { return l + r; });
        case Arithmetic::Subtract:
            return combineWith(a, b, y, count, [](float l, float r) { return l - r; });
        case Arithmetic::Multiply:
            return combineWith(a, b, y, count, [](float l, float r) { return l * r; });
        case Arithmetic::Divide:
            return combineWith(a, b, y, count, [](float l, float r) { return l / r; });
        case Arithmetic::Max:
            return combineWith(a, b, y, count, [](float l, float r) { return std::isnan(r) ? r : (l < r ? r : l); });
        case Arithmetic::Min:
            return combineWith(a, b, y, count, [](float l, float r) { return std::isnan(r) ? r : (r < l ? r : l); });
    }
}

void rescale(const float* x, float centre, float scale, float shift, float* y, std::int64_t count) {
    mapElements(x, y, count, [=](float v) { return (v - centre) * scale + shift; });
}

float extreme(Arithmetic which, const float* x, std::int64_t count) {
    const Eigen::Map<const Eigen::ArrayXf> all(x, count);
    return which == Arithmetic::Min ? all.minCoeff<Eigen::PropagateNaN>() : all.maxCoeff<Eigen::PropagateNaN>();
}

double sum(const float* x, std::int64_t count) {
    return sumWith(x, count, [](double v) { return v; });
}

double sumOfSquares(const float* x, double centre, std::int64_t count) {
    return sumWith(x, count, [=](double v) { return (v - centre) * (v - centre); });
}

std::int64_t largestMagnitude(const std::int32_t* x, std::int64_t count) {
    std::int32_t lowest = 0;
    std::int32_t highest = 0;
    for (std::int64_t i = 0; i < count; ++i) {
        lowest = std::min(lowest, x[i]);
        highest = std::max(highest, x[i]);
    }
    return std::max<std::int64_t>(-std::int64_t(lowest), highest);
}

void softmax(const float* x, float* y, std::int64_t count) {
    if (count == 0) {
        return;
    }
    // Whether or not a NaN wins here, it spreads through the sum.
    const float peak = Eigen::Map<const Eigen::ArrayXf>(x, count).maxCoeff();
    mapBlocks(x, y, count, [=](const Block& v) -> Block { return (v - peak).exp(); });
    const auto total = float(sum(y, count));
    mapElements(y, y, count, [=](float v) { return v / total; });
}

}  // namespace graphstep::hot

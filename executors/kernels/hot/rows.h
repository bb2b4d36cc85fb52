#pragma once

#include <cstdint>

/// Loops over runs of elements. A result depends on its operands alone, never on its position or alignment.
namespace graphstep::hot {

enum class Function { Exp, Log, Sqrt, Tanh, Erf, Sigmoid, Relu, Round, Gelu, GeluTanh, HardSwish };
enum class Arithmetic { Add, Subtract, Multiply, Divide, Max, Min };

/// Consecutive elements, or one element that is repeated.
struct Operand {
    const float* data;
    bool repeated;
};

#pragma GCC visibility push(default)

/// `y` may be `x`.
void apply(Function function, const float* x, float* y, std::int64_t count);
void combine(Arithmetic arithmetic, Operand a, Operand b, float* y, std::int64_t count);
/// y = (x - centre) * scale + shift.
void rescale(const float* x, float centre, float scale, float shift, float* y, std::int64_t count);
/// The largest element, or the smallest for Arithmetic::Min. There is at least one, and NaN is passed on.
float extreme(Arithmetic which, const float* x, std::int64_t count);
/// Accumulated in double precision, as is the next.
double sum(const float* x, std::int64_t count);
double sumOfSquares(const float* x, double centre, std::int64_t count);
void softmax(const float* x, float* y, std::int64_t count);
std::int64_t largestMagnitude(const std::int32_t* x, std::int64_t count);

#pragma GCC visibility pop

}  // namespace graphstep::hot

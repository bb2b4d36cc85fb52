#pragma once

#include "core/tensor/tensor.h"

/// Kernels check their operands and fail with ErrorKind::InvalidValue. Unless its comment says otherwise, a kernel
/// wants operands of one type, computes in computeType(), rounds the result to the operands' type, lets an axis count
/// from the end, and passes NaN on. Integer results wrap.
namespace graphstep::kernels {

// clang-format off
enum class Unary {
    Abs, Negate, Sign, Floor, Ceil, Truncate, RoundHalfEven, RoundHalfAway,
    Reciprocal, Sqrt, Rsqrt, Exp, Expm1, Log, Log1p, Erf,
    Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    Relu, Sigmoid, Softplus, Softsign, Mish, Gelu, GeluTanh, HardSwish,
    Affine,           ///< alpha * x + beta
    ScaledTanh,       ///< alpha * tanh(beta * x)
    LeakyRelu,        ///< alpha * x below zero
    ThresholdedRelu,  ///< 0 up to alpha
    Elu,              ///< alpha * (exp(x) - 1) below zero
    Selu,             ///< beta * Elu(x)
    Celu,             ///< alpha * (exp(x / alpha) - 1) below zero
    HardSigmoid,      ///< alpha * x + beta, clamped to [0, 1]
    Swish,            ///< x * sigmoid(alpha * x)
    Shrink,           ///< 0 within alpha of zero, otherwise moved beta towards it
    Not,              ///< Logical for Bool, bitwise for integers
};
// clang-format on

/// Abs, Negate, Sign, Relu, Not and the roundings are exact on integers; other results are truncated.
[[nodiscard]] Tensor unary(Unary function, const Tensor& x, double alpha = 1, double beta = 0);

/// A function with its parameters, for kernels that take one as an option.
struct Activation {
    Unary function;
    double alpha = 1;
    double beta = 0;

    [[nodiscard]] Tensor operator()(const Tensor& x) const { return unary(function, x, alpha, beta); }
};

enum class FloatClass { Nan, Infinite, PositiveInfinite, NegativeInfinite, Finite };
/// A Bool tensor.
[[nodiscard]] Tensor isOfClass(FloatClass wanted, const Tensor& x);

enum class Binary {
    Add,
    Subtract,
    Multiply,
    Divide,       ///< Integers truncate. Dividing an integer by zero fails, as do the next three.
    FloorDivide,  ///< Floats are floored too.
    Remainder,    ///< Has the sign of the dividend, as in C.
    Modulo,       ///< Has the sign of the divisor, as in Python.
    Power,        ///< The exponent may have another type; the result has the base's.
    Max,
    Min,
    PRelu,  ///< a, or a * b where a is negative.
    And,    ///< Logical for Bool, bitwise for integers, as are the next two.
    Or,
    Xor,
    ShiftLeft,   ///< Shifting by a negative count or by 64 or more shifts everything out.
    ShiftRight,  ///< Arithmetic for signed types.
};

/// Operands broadcast as in NumPy, here and below.
[[nodiscard]] Tensor binary(Binary operation, const Tensor& a, const Tensor& b);

[[nodiscard]] Tensor add(const Tensor& a, const Tensor& b);
[[nodiscard]] Tensor subtract(const Tensor& a, const Tensor& b);
[[nodiscard]] Tensor multiply(const Tensor& a, const Tensor& b);
[[nodiscard]] Tensor divide(const Tensor& a, const Tensor& b);
/// x * factor, for floats.
[[nodiscard]] Tensor scaled(const Tensor& x, double factor);

enum class Comparison { Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual };
/// A Bool tensor. Strings can be tested for equality.
[[nodiscard]] Tensor compare(Comparison comparison, const Tensor& a, const Tensor& b);

/// `condition` is Bool; the others may have any one type.
[[nodiscard]] Tensor select(const Tensor& condition, const Tensor& whenTrue, const Tensor& whenFalse);

/// min(max(x, lowest), highest). Either bound may be null.
[[nodiscard]] Tensor clamp(const Tensor& x, const Tensor* lowest, const Tensor* highest);
/// The same with constants. For integers they are first moved inwards to integers that the type holds.
[[nodiscard]] Tensor clamp(const Tensor& x, double lowest, double highest);

}  // namespace graphstep::kernels

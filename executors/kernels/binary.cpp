#include <optional>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/hot/rows.h"
#include "executors/kernels/strided.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {
namespace {

// Writes one run of the result from the operands' elements. Only these are instantiated for each operation.
using RunFunction = std::function<void(const Run&, const std::byte* a, const std::byte* b, std::byte* result)>;

Tensor broadcastWith(const Tensor& a, const Tensor& b, DType resultType, const RunFunction& function) {
    const Shape shape = broadcastShapes(a.shape(), b.shape());
    Tensor result = Tensor::uninitialized(resultType, shape);
    forEachRun(shape, {broadcastStrides(a.shape(), shape), broadcastStrides(b.shape(), shape)},
               [&](const Run& run) { function(run, a.bytes(), b.bytes(), result.mutableBytes()); });
    return result;
}

template <typename T, typename Result = T, typename F>
RunFunction pairwise(F function) {
    return [=](const Run& run, const std::byte* a, const std::byte* b, std::byte* result) {
        const T* left = reinterpret_cast<const T*>(a) + run.offset[0];
        const T* right = reinterpret_cast<const T*>(b) + run.offset[1];
        Result* out = reinterpret_cast<Result*>(result) + run.position;
        const Run own = run;
        for (std::int64_t i = 0; i < own.length; ++i) {
            out[i] = Result(function(left[i * own.step[0]], right[i * own.step[1]]));
        }
    };
}

std::optional<hot::Arithmetic> vectorised(Binary operation) {
    constexpr std::pair<Binary, hot::Arithmetic> table[] = {
        {Binary::Add, hot::Arithmetic::Add},           {Binary::Subtract, hot::Arithmetic::Subtract},
        {Binary::Multiply, hot::Arithmetic::Multiply}, {Binary::Divide, hot::Arithmetic::Divide},
        {Binary::Max, hot::Arithmetic::Max},           {Binary::Min, hot::Arithmetic::Min},
    };
    for (const auto& [slow, fast] : table) {
        if (slow == operation) {
            return fast;
        }
    }
    return std::nullopt;
}

RunFunction hotFunction(hot::Arithmetic arithmetic) {
    return [=](const Run& run, const std::byte* a, const std::byte* b, std::byte* result) {
        hot::combine(arithmetic, {reinterpret_cast<const float*>(a) + run.offset[0], run.step[0] == 0},
                     {reinterpret_cast<const float*>(b) + run.offset[1], run.step[1] == 0},
                     reinterpret_cast<float*>(result) + run.position, run.length);
    };
}

template <typename T>
bool isNegative(T value) {
    if constexpr (std::is_signed_v<T>) {
        return value < 0;
    } else {
        return false;
    }
}

template <typename T>
T quotient(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        if (b == 0) {
            fail(ErrorKind::InvalidValue, "the integer {} is divided by zero", a);
        }
        // The lowest integer over -1 traps.
        if (isNegative(b) && b == T(-1)) {
            return productOf(a, b);
        }
    }
    return a / b;
}

template <typename T>
T truncatedRemainder(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return T(Wrapping<T>(a) - Wrapping<T>(productOf(quotient(a, b), b)));
    } else {
        return std::fmod(a, b);
    }
}

template <typename T>
T flooredRemainder(T a, T b) {
    const T rest = truncatedRemainder(a, b);
    return rest != 0 && isNegative(rest) != isNegative(b) ? rest + b : rest;
}

template <typename T>
T flooredQuotient(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
        return quotient(a, b) - (truncatedRemainder(a, b) != 0 && isNegative(a) != isNegative(b) ? 1 : 0);
    } else {
        return std::floor(a / b);
    }
}

template <typename T>
T power(T base, T exponent) {
    if constexpr (std::is_integral_v<T>) {
        if (isNegative(exponent)) {
            return base == 1 || base == T(-1) ? (exponent % 2 == 0 ? 1 : base) : quotient<T>(0, base);
        }
        T result = 1;
        for (; exponent != 0; exponent /= 2, base = productOf(base, base)) {
            result = exponent % 2 != 0 ? productOf(result, base) : result;
        }
        return result;
    } else {
        return std::pow(base, exponent);
    }
}

template <typename T>
RunFunction bitFunction(Binary operation) {
    switch (operation) {
        case Binary::And:
            return pairwise<T>([](T a, T b) { return a & b; });
        case Binary::Or:
            return pairwise<T>([](T a, T b) { return a | b; });
        case Binary::Xor:
            return pairwise<T>([](T a, T b) { return a ^ b; });
        case Binary::ShiftLeft:
            return pairwise<T>([](T a, T b) { return std::uint64_t(b) < 64 ? std::uint64_t(a) << b : 0; });
        default:
            return pairwise<T>([](T a, T b) { return std::uint64_t(b) < 64 ? a >> b : T(isNegative(a) ? -1 : 0); });
    }
}

template <typename T>
RunFunction plainFunction(Binary operation) {
    switch (operation) {
        case Binary::Add:
            return pairwise<T>([](T a, T b) { return sumOf(a, b); });
        case Binary::Subtract:
            return pairwise<T>([](T a, T b) { return Wrapping<T>(a) - Wrapping<T>(b); });
        case Binary::Multiply:
            return pairwise<T>([](T a, T b) { return productOf(a, b); });
        case Binary::Max:
            return pairwise<T>([](T a, T b) { return largerOf(a, b); });
        case Binary::Min:
            return pairwise<T>([](T a, T b) { return smallerOf(a, b); });
        case Binary::PRelu:
            return pairwise<T>([](T a, T b) { return isNegative(a) ? productOf(a, b) : a; });
        case Binary::Divide:
            return pairwise<T>(&quotient<T>);
        case Binary::FloorDivide:
            return pairwise<T>(&flooredQuotient<T>);
        case Binary::Remainder:
            return pairwise<T>(&truncatedRemainder<T>);
        case Binary::Modulo:
            return pairwise<T>(&flooredRemainder<T>);
        case Binary::Power:
            return pairwise<T>(&power<T>);
        default:
            if constexpr (std::is_integral_v<T>) {
                return bitFunction<T>(operation);
            } else {
                fail(ErrorKind::InvalidValue, "operands must have type bool or an integer type; found floats");
            }
    }
}

Tensor mixedPower(const Tensor& base, const Tensor& exponent) {
    const bool integers = isInteger(base.dtype()) && isInteger(exponent.dtype());
    const bool singles = realType(base.dtype()) == DType::F32 && realType(exponent.dtype()) == DType::F32;
    const DType common = integers ? DType::I64 : singles ? DType::F32 : DType::F64;
    return convert(binary(Binary::Power, convert(base, common), convert(exponent, common)), base.dtype());
}

template <typename T>
RunFunction comparisonFunction(Comparison comparison) {
    switch (comparison) {
        case Comparison::Equal:
            return pairwise<T, bool>([](T a, T b) { return a == b; });
        case Comparison::NotEqual:
            return pairwise<T, bool>([](T a, T b) { return a != b; });
        case Comparison::Less:
            return pairwise<T, bool>([](T a, T b) { return a < b; });
        case Comparison::LessOrEqual:
            return pairwise<T, bool>([](T a, T b) { return a <= b; });
        case Comparison::Greater:
            return pairwise<T, bool>([](T a, T b) { return a > b; });
        default:
            return pairwise<T, bool>([](T a, T b) { return a >= b; });
    }
}

}  // namespace

Tensor binary(Binary operation, const Tensor& a, const Tensor& b) {
    if (operation == Binary::Power && b.size() == 1 && b.rank() <= a.rank() && elementAs<double>(b, 0) == 2) {
        return multiply(a, a);
    }
    if (operation == Binary::Power && a.dtype() != b.dtype()) {
        return mixedPower(a, b);
    }
    requireSameType(a, b);
    if (a.dtype() == DType::Bool && operation >= Binary::And && operation <= Binary::Xor) {
        return broadcastWith(a, b, DType::Bool, bitFunction<std::uint8_t>(operation));
    }
    const DType wide = computeType(a.dtype());
    const std::optional<hot::Arithmetic> fast = wide == DType::F32 ? vectorised(operation) : std::nullopt;
    const RunFunction function =
        fast ? hotFunction(*fast) : withComputeType(wide, [&]<typename T>(T) { return plainFunction<T>(operation); });
    return convert(broadcastWith(widen(a), widen(b), wide, function), a.dtype());
}

Tensor add(const Tensor& a, const Tensor& b) {
    return binary(Binary::Add, a, b);
}

Tensor subtract(const Tensor& a, const Tensor& b) {
    return binary(Binary::Subtract, a, b);
}

Tensor multiply(const Tensor& a, const Tensor& b) {
    return binary(Binary::Multiply, a, b);
}

Tensor divide(const Tensor& a, const Tensor& b) {
    return binary(Binary::Divide, a, b);
}

Tensor scaled(const Tensor& x, double factor) {
    if (factor == 1) {
        return x;
    }
    const DType real = realType(x.dtype());
    return convert(multiply(convert(x, real), Tensor::filled(real, {}, factor)), x.dtype());
}

Tensor compare(Comparison comparison, const Tensor& a, const Tensor& b) {
    requireSameType(a, b);
    if (a.dtype() == DType::String && comparison <= Comparison::NotEqual) {
        return broadcastWith(a, b, DType::Bool, comparisonFunction<std::uint64_t>(comparison));
    }
    return broadcastWith(widen(a), widen(b), DType::Bool,
                         withComputeType(a.dtype(), [&]<typename T>(T) { return comparisonFunction<T>(comparison); }));
}

Tensor select(const Tensor& condition, const Tensor& whenTrue, const Tensor& whenFalse) {
    requireType(condition, DType::Bool, "the condition");
    requireSameType(whenTrue, whenFalse);
    const Shape shape = broadcastShapes(condition.shape(), broadcastShapes(whenTrue.shape(), whenFalse.shape()));
    const std::vector<Shape> strides{broadcastStrides(condition.shape(), shape),
                                     broadcastStrides(whenTrue.shape(), shape),
                                     broadcastStrides(whenFalse.shape(), shape)};
    Tensor result = Tensor::uninitialized(whenTrue.dtype(), shape);
    withElementSize(result.dtype(), [&]<typename T>(T) {
        const std::uint8_t* flags = condition.data<std::uint8_t>().data();
        const T* yes = whenTrue.data<T>().data();
        const T* no = whenFalse.data<T>().data();
        T* out = result.mutableData<T>().data();
        forEachRun(shape, strides, [=](Run run) {
            for (std::int64_t i = 0; i < run.length; ++i) {
                const bool flag = flags[run.offset[0] + i * run.step[0]] != 0;
                out[run.position + i] =
                    flag ? yes[run.offset[1] + i * run.step[1]] : no[run.offset[2] + i * run.step[2]];
            }
        });
    });
    return result;
}

Tensor clamp(const Tensor& x, const Tensor* lowest, const Tensor* highest) {
    const Tensor raised = lowest != nullptr ? binary(Binary::Max, x, *lowest) : x;
    return highest != nullptr ? binary(Binary::Min, raised, *highest) : raised;
}

Tensor clamp(const Tensor& x, double lowest, double highest) {
    if (!isInteger(x.dtype())) {
        const Tensor low = scalarLike(x, lowest);
        const Tensor high = scalarLike(x, highest);
        return clamp(x, &low, &high);
    }
    const auto bound = [&](double value) {
        if (value >= double(highestInteger(x.dtype()))) {
            return convert(Tensor::scalar(highestInteger(x.dtype())), x.dtype());
        }
        return scalarLike(x, std::max(value, double(lowestInteger(x.dtype()))));
    };
    const Tensor low = bound(std::ceil(lowest));
    const Tensor high = bound(std::floor(highest));
    return clamp(x, &low, &high);
}

}  // namespace graphstep::kernels

#include "executors/ops/hidet/scalar_math.h"

#include <cmath>

#include "core/base/error.h"
#include "core/tensor/convert.h"
#include "executors/kernels/support.h"

namespace graphstep::hidetops {
namespace {

using Integer = std::int64_t;

struct Entry {
    std::string_view name;
    std::size_t operandCount;
    ScalarFunction onReals;     ///< Null if it takes only integers.
    ScalarFunction onIntegers;  ///< Null if integers are first made reals.
    bool givesTruth = false;
};

template <auto Function>
Scalar real(Scalar a, Scalar b, Scalar /*c*/) {
    if constexpr (std::is_invocable_v<decltype(Function), double>) {
        const auto result = Function(a.real);
        return std::is_same_v<decltype(result), const bool> ? Scalar{.integer = result != 0} : Scalar{double(result)};
    } else {
        const auto result = Function(a.real, b.real);
        return std::is_same_v<decltype(result), const bool> ? Scalar{.integer = result != 0} : Scalar{double(result)};
    }
}

template <auto Function>
Scalar whole(Scalar a, Scalar b, Scalar /*c*/) {
    if constexpr (std::is_invocable_v<decltype(Function), Integer>) {
        return {.integer = Integer(Function(a.integer))};
    } else {
        return {.integer = Integer(Function(a.integer, b.integer))};
    }
}

Integer divisor(Integer b) {
    if (b == 0) {
        fail(ErrorKind::InvalidValue, "an integer is divided by zero");
    }
    return b;
}

Integer negated(Integer a) {
    return Integer(0 - std::uint64_t(a));
}

template <auto Function>
constexpr Entry both(std::string_view name, std::size_t operandCount, bool givesTruth = false) {
    return {name, operandCount, real<Function>, whole<Function>, givesTruth};
}

template <auto Function>
constexpr Entry ofReal(std::string_view name, bool givesTruth = false) {
    return {name, 1, real<Function>, nullptr, givesTruth};
}

template <auto Function>
constexpr Entry ofIntegers(std::string_view name) {
    return {name, 2, nullptr, whole<Function>};
}

constexpr auto remainderOf = [](Integer a, Integer b) { return divisor(b) == -1 ? 0 : a % b; };
constexpr auto realRemainder = [](double a, double b) { return std::fmod(a, b); };

const Entry entries[] = {
    both<[](auto a, auto b) { return kernels::sumOf(a, b); }>("+", 2),
    both<[](auto a, auto b) { return kernels::productOf(a, b); }>("*", 2),
    {"-", 2, real<[](double a, double b) { return a - b; }>,
     whole<[](Integer a, Integer b) { return kernels::sumOf(a, negated(b)); }>},
    {"-", 1, real<[](double a) { return -a; }>, whole<negated>},
    {"/", 2, real<[](double a, double b) { return a / b; }>,
     whole<[](Integer a, Integer b) { return divisor(b) == -1 ? negated(a) : a / b; }>},
    {"%", 2, real<realRemainder>, whole<remainderOf>},
    {"mod", 2, real<realRemainder>, whole<remainderOf>},
    both<[](auto a, auto b) { return a < b; }>("<", 2, true),
    both<[](auto a, auto b) { return a <= b; }>("<=", 2, true),
    both<[](auto a, auto b) { return (a > b); }>(">", 2, true),
    both<[](auto a, auto b) { return a >= b; }>(">=", 2, true),
    both<[](auto a, auto b) { return a == b; }>("==", 2, true),
    both<[](auto a, auto b) { return a != b; }>("!=", 2, true),
    both<[](auto a) { return a == 0; }>("!", 1, true),
    both<[](auto a, auto b) { return kernels::smallerOf(a, b); }>("min", 2),
    both<[](auto a, auto b) { return kernels::largerOf(a, b); }>("max", 2),
    {"abs", 1, real<[](double a) { return std::abs(a); }>, whole<[](Integer a) { return a < 0 ? negated(a) : a; }>},
    {"~", 1, nullptr, whole<[](Integer a) { return ~a; }>},
    ofIntegers<[](Integer a, Integer b) { return a & b; }>("&"),
    ofIntegers<[](Integer a, Integer b) { return a | b; }>("|"),
    ofIntegers<[](Integer a, Integer b) { return a ^ b; }>("^"),
    ofIntegers<[](Integer a, Integer b) { return std::uint64_t(a) << kernels::requireInRange(b, 0, 63, "a shift"); }>(
        "<<"),
    ofIntegers<[](Integer a, Integer b) { return (a >> kernels::requireInRange(b, 0, 63, "a shift")); }>(">>"),
    {"pow", 2, real<[](double a, double b) { return std::pow(a, b); }>, nullptr},
    {"atan2", 2, real<[](double a, double b) { return std::atan2(a, b); }>, nullptr},
    {"fma", 3, [](Scalar a, Scalar b, Scalar c) { return Scalar{std::fma(a.real, b.real, c.real)}; }, nullptr},
    ofReal<[](double x) { return std::exp(x); }>("exp"),
    ofReal<[](double x) { return std::exp2(x); }>("exp2"),
    ofReal<[](double x) { return std::expm1(x); }>("expm1"),
    ofReal<[](double x) { return std::log(x); }>("log"),
    ofReal<[](double x) { return std::log2(x); }>("log2"),
    ofReal<[](double x) { return std::log10(x); }>("log10"),
    ofReal<[](double x) { return std::log1p(x); }>("log1p"),
    ofReal<[](double x) { return std::sqrt(x); }>("sqrt"),
    ofReal<[](double x) { return 1 / std::sqrt(x); }>("rsqrt"),
    ofReal<[](double x) { return std::erf(x); }>("erf"),
    ofReal<[](double x) { return std::round(x); }>("round"),
    ofReal<[](double x) { return std::ceil(x); }>("ceil"),
    ofReal<[](double x) { return std::floor(x); }>("floor"),
    ofReal<[](double x) { return std::trunc(x); }>("trunc"),
    ofReal<[](double x) { return std::sin(x); }>("sin"),
    ofReal<[](double x) { return std::cos(x); }>("cos"),
    ofReal<[](double x) { return std::tan(x); }>("tan"),
    ofReal<[](double x) { return std::asin(x); }>("asin"),
    ofReal<[](double x) { return std::acos(x); }>("acos"),
    ofReal<[](double x) { return std::atan(x); }>("atan"),
    ofReal<[](double x) { return std::sinh(x); }>("sinh"),
    ofReal<[](double x) { return std::cosh(x); }>("cosh"),
    ofReal<[](double x) { return std::tanh(x); }>("tanh"),
    ofReal<[](double x) { return std::asinh(x); }>("asinh"),
    ofReal<[](double x) { return std::acosh(x); }>("acosh"),
    ofReal<[](double x) { return std::atanh(x); }>("atanh"),
    ofReal<[](double x) { return std::isfinite(x); }>("isfinite", true),
    ofReal<[](double x) { return std::isinf(x); }>("isinf", true),
    ofReal<[](double x) { return std::isnan(x); }>("isnan", true),
};

}  // namespace

ScalarOperation scalarOperation(std::string_view function, std::size_t operandCount, DType common) {
    for (const Entry& entry : entries) {
        if (entry.name == function && entry.operandCount == operandCount) {
            const bool isOnIntegers = !isFloat(common) && entry.onIntegers != nullptr;
            // C++ does arithmetic on narrow integers in int.
            const DType type = isOnIntegers      ? (bitWidth(common) < 32 ? DType::I32 : common)
                               : isFloat(common) ? common
                                                 : DType::F64;
            if (!isOnIntegers && entry.onReals == nullptr) {
                fail(ErrorKind::InvalidValue, "'{}' takes integers, and is given {}", function, name(common));
            }
            return {isOnIntegers ? entry.onIntegers : entry.onReals, type, entry.givesTruth ? DType::Bool : type};
        }
    }
    fail(ErrorKind::Unsupported, "its expression calls '{}' with {} operands, which is not supported", function,
         operandCount);
}

DType commonType(DType a, DType b) {
    if (isFloat(a) != isFloat(b)) {
        return isFloat(a) ? a : b;
    }
    if (bitWidth(a) == bitWidth(b) && a != b) {
        return isFloat(a) ? DType::F32 : isUnsignedInteger(a) || b == DType::Bool ? a : b;
    }
    return bitWidth(a) > bitWidth(b) ? a : b;
}

Scalar castScalar(Scalar value, DType from, DType to) {
    if (isFloat(from) && (to == DType::F32 || to == DType::F64)) {
        return {to == DType::F32 ? float(value.real) : value.real};
    }
    if (!isFloat(from) && (to == DType::I32 || to == DType::I64)) {
        return {.integer = to == DType::I32 ? std::int32_t(value.integer) : value.integer};
    }
    std::uint64_t stored = 0;
    Scalar result;
    const auto wide = [](DType type) { return isFloat(type) ? DType::F64 : type == DType::U64 ? type : DType::I64; };
    convertElements(wide(from), isFloat(from) ? static_cast<void*>(&value.real) : &value.integer, to, &stored, 1);
    convertElements(to, &stored, wide(to), isFloat(to) ? static_cast<void*>(&result.real) : &result.integer, 1);
    return result;
}

}  // namespace graphstep::hidetops

#include "core/tensor/dtype.h"

#include <array>
#include <cfloat>

#include "core/base/error.h"

namespace graphstep {
namespace {

struct Traits {
    std::string_view name;
    std::size_t bytes;
    int bits;
    double largest = 0;
    double epsilon = 0;
};

constexpr std::array<Traits, std::size_t(DType::String) + 1> traitsTable{{
    {"?", 0, 0},
    {"bool", 1, 8},
    {"i2", 1, 2},
    {"i4", 1, 4},
    {"i8", 1, 8},
    {"i16", 2, 16},
    {"i32", 4, 32},
    {"i48", 8, 48},
    {"i64", 8, 64},
    {"u1", 1, 1},
    {"u2", 1, 2},
    {"u4", 1, 4},
    {"u8", 1, 8},
    {"u16", 2, 16},
    {"u32", 4, 32},
    {"u64", 8, 64},
    {"nf4", 1, 4, 1, 0x1p-2},
    {"f4e2m1", 1, 4, 6, 0x1p-1},
    {"f8e4m3fn", 1, 8, 448, 0x1p-3},
    {"f8e4m3fnuz", 1, 8, 240, 0x1p-3},
    {"f8e5m2", 1, 8, 57344, 0x1p-2},
    {"f8e5m2fnuz", 1, 8, 57344, 0x1p-2},
    {"f8e8m0", 1, 8, 0x1p127, 1},
    {"f16", 2, 16, 65504, 0x1p-10},
    {"bf16", 2, 16, 0x1.fep127, 0x1p-7},
    {"f32", 4, 32, FLT_MAX, FLT_EPSILON},
    {"f64", 8, 64, DBL_MAX, DBL_EPSILON},
    {"c64", 8, 64, FLT_MAX, FLT_EPSILON},
    {"c128", 16, 128, DBL_MAX, DBL_EPSILON},
    {"string", 8, 64},
}};

const Traits& traits(DType type) {
    return traitsTable[std::size_t(type)];
}

}  // namespace

std::string_view name(DType type) {
    return traits(type).name;
}

std::optional<DType> dtypeNamed(std::string_view name) {
    for (std::size_t i = 1; i < traitsTable.size(); ++i) {
        if (traitsTable[i].name == name) {
            return DType(i);
        }
    }
    return std::nullopt;
}

std::size_t elementSize(DType type) {
    return traits(type).bytes;
}

int bitWidth(DType type) {
    return traits(type).bits;
}

DType computeType(DType type) {
    if (isFloat(type)) {
        return type == DType::F64 ? DType::F64 : DType::F32;
    }
    if (!isInteger(type) && type != DType::Bool) {
        fail(ErrorKind::InvalidValue, "the element type is {}, and a real number type is needed", name(type));
    }
    return type == DType::U64 ? DType::U64 : DType::I64;
}

std::int64_t lowestInteger(DType type) {
    return isSignedInteger(type) ? -std::int64_t(highestInteger(type)) - 1 : 0;
}

std::uint64_t highestInteger(DType type) {
    if (!isInteger(type)) {
        return 1;
    }
    return ~std::uint64_t{0} >> (64 - bitWidth(type) + (isSignedInteger(type) ? 1 : 0));
}

double largestFloat(DType type) {
    return traits(type).largest;
}

double epsilon(DType type) {
    return traits(type).epsilon;
}

}  // namespace graphstep

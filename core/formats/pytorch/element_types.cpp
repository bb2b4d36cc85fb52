#include "core/formats/pytorch/element_types.h"

#include <algorithm>

namespace graphstep::pytorchformat {
namespace {

struct Spelling {
    DType type;
    std::int64_t code;
    std::string_view name;
    std::string_view storage;
};

constexpr Spelling spellings[] = {
    {DType::U8, 1, "uint8", "ByteStorage"},
    {DType::I8, 2, "int8", "CharStorage"},
    {DType::I16, 3, "int16", "ShortStorage"},
    {DType::I32, 4, "int32", "IntStorage"},
    {DType::I64, 5, "int64", "LongStorage"},
    {DType::F16, 6, "float16", "HalfStorage"},
    {DType::F32, 7, "float32", "FloatStorage"},
    {DType::F64, 8, "float64", "DoubleStorage"},
    {DType::C64, 10, "complex64", "ComplexFloatStorage"},
    {DType::C128, 11, "complex128", "ComplexDoubleStorage"},
    {DType::Bool, 12, "bool", "BoolStorage"},
    {DType::BF16, 13, "bfloat16", "BFloat16Storage"},
    {DType::U16, 28, "uint16"},
    {DType::F8E4M3FN, 29, "float8_e4m3fn"},
    {DType::F8E5M2, 30, "float8_e5m2"},
    {DType::F8E4M3FNUZ, 31, "float8_e4m3fnuz"},
    {DType::F8E5M2FNUZ, 32, "float8_e5m2fnuz"},
    {DType::F8E8M0, 33, "float8_e8m0fnu"},
    {DType::U32, 34, "uint32"},
    {DType::U64, 35, "uint64"},
};

template <typename T>
DType typeWith(T Spelling::* member, T wanted) {
    const auto* found = std::ranges::find(spellings, wanted, member);
    return found != std::end(spellings) && wanted != T() ? found->type : DType::Unknown;
}

}  // namespace

DType typeWithCode(std::int64_t code) {
    return typeWith(&Spelling::code, code);
}

DType typeNamed(std::string_view name) {
    return typeWith(&Spelling::name, name);
}

DType typeOfStorage(std::string_view name) {
    return typeWith(&Spelling::storage, name);
}

}  // namespace graphstep::pytorchformat

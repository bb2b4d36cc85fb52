#include "core/base/text.h"
#include "core/formats/onnx/schemas.h"
#include "core/tensor/packing.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Tensor toStrings(const Tensor& x) {
    const Tensor numbers = x.dtype() == DType::Bool ? convert(x, DType::U8) : x;
    std::vector<std::string> words;
    for (std::int64_t i = 0; i < x.size(); ++i) {
        const std::string word = elementText(numbers, i);
        words.push_back(word == "nan" ? "NaN" : word == "inf" ? "INF" : word == "-inf" ? "-INF" : word);
    }
    return Tensor::fromStrings(x.shape(), words);
}

// I64 for an integer target, which a double would round; F64 otherwise.
Tensor parseStrings(const Tensor& x, DType target) {
    std::vector<double> reals;
    Shape integers;
    for (const StringHandle handle : x.data<StringHandle>()) {
        std::string_view word = trim(handle.view());
        word.remove_prefix(word.starts_with('+') ? 1 : 0);
        const std::optional<double> real = parseReal(word);
        if (!real) {
            fail(ErrorKind::InvalidValue, "a string cast to {} must hold a number; found '{}'", name(target),
                 printable(handle.view()));
        }
        reals.push_back(*real);
        integers.push_back(parseInteger(word).value_or(toScalar<std::int64_t>(Tensor::scalar(*real))));
    }
    return isInteger(target) ? Tensor::of(x.shape(), integers) : Tensor::of(x.shape(), reals);
}

// F8E8M0 holds only powers of two, and ONNX lets the node say which way to round to one.
Tensor toPowersOfTwo(const OpCall& op, const Tensor& x, bool saturate) {
    const auto threshold =
        op.choice<double>("round_mode", {{"up", 0.5}, {"down", 1}, {"nearest", std::nextafter(0.75, 0)}});
    constexpr int bias = 127;
    constexpr int nanCode = 255;
    std::vector<std::uint8_t> codes;
    for (const double value : toVector<double>(x)) {
        int exponent = 0;
        const double fraction = std::frexp(std::abs(value), &exponent);
        const int code = std::isinf(value) ? nanCode
                         : value == 0      ? -1
                                           : exponent + bias - (fraction > threshold ? 0 : 1);
        const int held = std::clamp(code, 0, nanCode - 1);
        codes.push_back(std::isnan(value) || (held != code && !saturate) ? nanCode : held);
    }
    return Tensor::of(x.shape(), codes).reinterpreted(DType::F8E8M0);
}

Values cast1(const OpCall& op) {
    (void)op.attribute<std::string>("to");
    return {castElements(op, op.input(0),
                         op.choice<DType>("to", {{"FLOAT", DType::F32},
                                                 {"DOUBLE", DType::F64},
                                                 {"FLOAT16", DType::F16},
                                                 {"BOOL", DType::Bool},
                                                 {"INT8", DType::I8},
                                                 {"INT16", DType::I16},
                                                 {"INT32", DType::I32},
                                                 {"INT64", DType::I64},
                                                 {"UINT8", DType::U8},
                                                 {"UINT16", DType::U16},
                                                 {"UINT32", DType::U32},
                                                 {"UINT64", DType::U64}}))};
}

Values cast6(const OpCall& op) {
    return {castElements(op, op.input(0), onnxformat::dtypeFromCode(intAttribute(op, "to")))};
}

Values castLikeOp(const OpCall& op) {
    return {castElements(op, op.input(0), op.input(1).dtype())};
}

Values bitCastOp(const OpCall& op) {
    const Tensor& x = op.input(0);
    const DType target = onnxformat::dtypeFromCode(intAttribute(op, "to"));
    if (x.dtype() == DType::String || target == DType::String || bitWidth(x.dtype()) != bitWidth(target)) {
        fail(ErrorKind::InvalidValue, "the types must be numeric and equally wide; found {} and {}", name(x.dtype()),
             name(target));
    }
    return {unpack(target, x.shape(), pack(x))};
}

constexpr OpEntry table[] = {
    {.name = "BitCast", .since = 26, .run = bitCastOp, .reads = {1, "to"}},
    {.name = "Cast", .run = cast1, .reads = {1, "round_mode saturate to"}},
    {.name = "Cast", .since = 6, .run = cast6, .reads = {1, "round_mode saturate to"}},
    {.name = "CastLike", .since = 15, .run = castLikeOp, .reads = {2, "round_mode saturate"}},
};

}  // namespace

Tensor castElements(const OpCall& op, Tensor x, DType target) {
    if (x.dtype() == target) {
        return x;
    }
    if (target == DType::String) {
        return toStrings(x);
    }
    if (x.dtype() == DType::String) {
        x = parseStrings(x, target);
    }
    const bool saturate = flagAttribute(op, "saturate", true);
    return target == DType::F8E8M0 ? toPowersOfTwo(op, x, saturate) : convert(x, target, {.saturate = saturate});
}

OpFamily castOps() {
    return table;
}

}  // namespace graphstep::onnxops

#include "core/formats/arrays/npy.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/platform/strings.h"
#include "core/tensor/convert.h"
#include "core/tensor/packing.h"

namespace graphstep::arrays {
namespace {

using enum DType;
constexpr std::size_t npos = std::string_view::npos;

/// The last two are how NumPy saves the bfloat16 and float8_e5m2 of ml_dtypes; they are only read.
constexpr std::array<std::pair<std::string_view, DType>, 16> typeCodes{{
    {"b1", Bool},
    {"i1", I8},
    {"i2", I16},
    {"i4", I32},
    {"i8", I64},
    {"u1", U8},
    {"u2", U16},
    {"u4", U32},
    {"u8", U64},
    {"f2", F16},
    {"f4", F32},
    {"f8", F64},
    {"c8", C64},
    {"c16", C128},
    {"V2", BF16},
    {"f1", F8E5M2},
}};

/// The header's text from just after a key's colon.
std::string_view afterKey(std::string_view header, std::string_view key) {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == npos) {
        fail(ErrorKind::InvalidFile, "the .npy header has no '{}'", key);
    }
    return trim(header.substr(colon + 1));
}

Shape shapeOf(std::string_view header) {
    const std::string_view tuple = afterKey(header, "shape");
    Shape shape;
    const std::string_view extents = tuple.substr(tuple.empty() ? 0 : 1, tuple.find(')') - 1);
    for (std::string_view extent : split(extents, ',')) {
        extent.remove_suffix(extent.ends_with('L') ? 1 : 0);
        if (!extent.empty()) {
            shape.push_back(parseInteger(extent).value_or(-1));
        }
    }
    return shape;
}

Tensor readStrings(std::string_view descr, const Shape& shape, std::string_view data) {
    const std::size_t unit = descr[1] == 'U' ? 4 : 1;
    const std::int64_t length = parseInteger(descr.substr(2)).value_or(0);
    const std::int64_t count = elementCount(shape);
    if (length <= 0 || length > INT32_MAX || count > std::int64_t(data.size() / (length * unit))) {
        fail(ErrorKind::InvalidFile, "{} strings of type '{}' do not fit the {} stored", count, descr,
             counted(std::ssize(data), "byte"));
    }
    std::vector<std::string> strings;
    for (std::int64_t i = 0; i < count; ++i) {
        const std::string_view cell = data.substr(i * length * unit, length * unit);
        std::string string =
            unit == 1 ? std::string(cell) : recode(cell, descr[0] == '>' ? "UTF-32BE" : "UTF-32LE", "UTF-8");
        string.erase(string.find_last_not_of('\0') + 1);
        strings.push_back(std::move(string));
    }
    return Tensor::fromStrings(shape, strings);
}

/// NumPy saves every other narrow type of ml_dtypes as "V1": a byte each, with the code in its low bits.
Tensor readUntypedBytes(DType wanted, const Shape& shape, std::string_view data) {
    const int bits = bitWidth(wanted);
    if (wanted == Unknown || bits > 8 || (bits == 8 && !isFloat(wanted))) {
        fail(
            ErrorKind::Unsupported,
            "the array has a one-byte type of ml_dtypes, and NumPy does not record which{}; save it as float32 or int8",
            wanted == Unknown ? "" : text(". It cannot be the {} that is wanted", name(wanted)));
    }
    Tensor codes = unpack(U8, shape, data.substr(0, packedSize(U8, shape)));
    const int signBit = isSignedInteger(wanted) ? 1 << (bits - 1) : 0;
    for (std::uint8_t& code : codes.mutableData<std::uint8_t>()) {
        code = std::uint8_t(((code & ((1 << bits) - 1)) ^ signBit) - signBit);
    }
    return codes.reinterpreted(wanted);
}

Tensor readElements(std::string_view descr, const Shape& shape, std::string_view data, DType wanted) {
    if (descr.size() == 3 && descr.ends_with("V1")) {
        return readUntypedBytes(wanted, shape, data);
    }
    if (descr.size() > 1 && (descr[1] == 'U' || descr[1] == 'S')) {
        return readStrings(descr, shape, data);
    }
    if (descr == "|O") {
        fail(ErrorKind::Unsupported, "the array holds pickled Python objects; save it with a numeric or str dtype");
    }
    const auto* code = std::ranges::find(typeCodes, descr.substr(descr.empty() ? 0 : 1),
                                         [](const auto& entry) { return entry.first; });
    if (code == typeCodes.end()) {
        fail(ErrorKind::Unsupported, "NumPy's type '{}' cannot be read; save the array as float32 or an integer type",
             descr);
    }
    Tensor tensor = unpack(code->second, shape, data.substr(0, packedSize(code->second, shape)));
    if (descr[0] == '>') {
        const std::size_t width = elementSize(code->second) / (isComplex(code->second) ? 2 : 1);
        for (std::byte* at = tensor.mutableBytes(); at != tensor.bytes() + tensor.byteSize(); at += width) {
            std::reverse(at, at + width);
        }
    }
    return tensor;
}

Tensor fromColumnMajor(const Tensor& stored) {
    const Shape& shape = stored.shape();
    const Shape strides = stridesOf(shape);
    const std::size_t width = elementSize(stored.dtype());
    Tensor result = Tensor::uninitialized(stored.dtype(), shape);
    for (std::int64_t from = 0; from < stored.size(); ++from) {
        std::int64_t to = 0;
        std::int64_t rest = from;
        for (std::size_t axis = 0; axis < shape.size(); rest /= shape[axis++]) {
            to += rest % shape[axis] * strides[axis];
        }
        std::memcpy(result.mutableBytes() + to * width, stored.bytes() + from * width, width);
    }
    return result;
}

DType widened(DType type) {
    if (isFloat(type)) {
        return type == F16 || type == F64 ? type : F32;
    }
    if (bitWidth(type) < 8) {
        return isSignedInteger(type) ? I8 : U8;
    }
    return type == I48 ? I64 : type;
}

/// Fixed-width UTF-32 cells, and their type code.
std::pair<Tensor, std::string> stringCells(const Tensor& tensor) {
    std::vector<std::string> wide;
    std::size_t width = 4;
    for (const StringHandle handle : tensor.data<StringHandle>()) {
        wide.push_back(recode(handle.view(), "UTF-8", "UTF-32LE"));
        width = std::max(width, wide.back().size());
    }
    Tensor cells = Tensor::zeros(U8, {tensor.size(), std::int64_t(width)});
    for (std::size_t i = 0; i < wide.size(); ++i) {
        std::memcpy(cells.mutableBytes() + i * width, wide[i].data(), wide[i].size());
    }
    return {cells, text("U{}", width / 4)};
}

}  // namespace

NpyHeader parseNpyHeader(std::string_view bytes) {
    if (!bytes.starts_with(npyMagic) || bytes.size() < 12) {
        fail(ErrorKind::InvalidFile, "this is not a .npy array");
    }
    const std::size_t lengthBytes = bytes[6] == 1 ? 2 : 4;
    std::uint32_t length = 0;
    std::memcpy(&length, &bytes[8], lengthBytes);
    bytes.remove_prefix(8 + lengthBytes);
    if (length > bytes.size()) {
        fail(ErrorKind::InvalidFile, "the .npy header is cut off");
    }
    const std::string_view header = bytes.substr(0, length);
    std::string_view descr = afterKey(header, "descr");
    descr = descr.substr(descr.empty() ? 0 : 1, descr.find_first_of("'\"]", 1) - 1);
    return {std::string(descr), shapeOf(header), afterKey(header, "fortran_order").starts_with("True"),
            8 + lengthBytes + length};
}

Tensor parseNpyElements(const NpyHeader& header, std::string_view data, DType wanted) {
    const Tensor tensor = readElements(header.type, header.shape, data, wanted);
    return header.isColumnMajor ? fromColumnMajor(tensor) : tensor;
}

Tensor parseNpy(std::string_view bytes, DType wanted) {
    const NpyHeader header = parseNpyHeader(bytes);
    return parseNpyElements(header, bytes.substr(header.size), wanted);
}

NpyParts toNpy(const Tensor& tensor) {
    NpyParts parts;
    std::string code;
    if (tensor.dtype() == String) {
        std::tie(parts.data, code) = stringCells(tensor);
    } else {
        parts.data = convert(tensor, widened(tensor.dtype()));
        code = std::ranges::find(typeCodes, parts.data.dtype(), [](const auto& entry) { return entry.second; })->first;
    }
    std::string extents;
    for (const std::int64_t extent : tensor.shape()) {
        extents += text("{}, ", extent);
    }
    std::string dictionary = text("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}), }}", code, extents);
    dictionary.append(63 - (dictionary.size() + 10) % 64, ' ').append("\n");
    parts.header = std::string(npyMagic) + '\1' + '\0' + char(dictionary.size() & 0xff) + char(dictionary.size() >> 8) +
                   dictionary;
    return parts;
}

}  // namespace graphstep::arrays

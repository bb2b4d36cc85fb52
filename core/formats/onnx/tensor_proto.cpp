#include "core/formats/onnx/tensor_proto.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/schemas.h"
#include "core/tensor/convert.h"
#include "core/tensor/packing.h"

namespace graphstep::onnxformat {
namespace {

using enum DType;

/// By TensorProto.DataType.
constexpr std::array typesByCode{Unknown,    F32,    U8,         I8,  U16, I16,    I32,    I64,  String,
                                 Bool,       F16,    F64,        U32, U64, C64,    C128,   BF16, F8E4M3FN,
                                 F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, U4,  I4,  F4E2M1, F8E8M0, U2,   I2};

int codeOf(DType type) {
    const auto* found = std::ranges::find(typesByCode, type);
    if (found == typesByCode.end()) {
        fail(ErrorKind::Unsupported, "ONNX has no element type {}", name(type));
    }
    return int(found - typesByCode.begin());
}

/// The low `width` bytes of each entry of a typed field, which is how they would stand in raw_data.
template <typename Field>
std::string lowBytes(const Field& field, std::size_t width) {
    std::string bytes;
    bytes.reserve(field.size() * width);
    for (const auto& entry : field) {
        bytes.append(reinterpret_cast<const char*>(&entry), width);
    }
    return bytes;
}

std::string typedData(const onnx::TensorProto& proto, DType type) {
    switch (type) {
        case F32:
        case C64:
            return lowBytes(proto.float_data(), 4);
        case F64:
        case C128:
            return lowBytes(proto.double_data(), 8);
        case I64:
            return lowBytes(proto.int64_data(), 8);
        case U32:
        case U64:
            return lowBytes(proto.uint64_data(), elementSize(type));
        default:
            return lowBytes(proto.int32_data(), elementSize(type));
    }
}

Weight::Pointer externalWeight(const onnx::TensorProto& proto, DType type, const Shape& shape,
                               const ExternalWeight& external) {
    std::string location;
    std::int64_t offset = 0;
    for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
        if (entry.key() == "location") {
            location = entry.value();
        } else if (entry.key() == "offset") {
            offset = parseInteger(entry.value()).value_or(-1);
        } else if (entry.key() == "length" && parseInteger(entry.value()) != packedSize(type, shape)) {
            fail(ErrorKind::InvalidFile, "{}{} takes {}, but {} are stored", name(type), describe(shape),
                 counted(packedSize(type, shape), "byte"), entry.value());
        }
    }
    if (!external) {
        fail(ErrorKind::Unsupported, "the tensor's data is in another file, '{}'", location);
    }
    return external(type, shape, location, offset);
}

template <typename TensorType>
void readTensorType(const TensorType& proto, TypeInfo& type) {
    type.dtype = std::size_t(proto.elem_type()) < typesByCode.size() ? typesByCode[proto.elem_type()] : Unknown;
    if (proto.has_shape()) {
        type.dims.emplace();
        for (const onnx::TensorShapeProto::Dimension& dim : proto.shape().dim()) {
            // Neither a placeholder nor a name that inference made up says that two dimensions are equal.
            const bool isNamed =
                dim.dim_param() != "?" && dim.dim_param() != "None" && !dim.dim_param().starts_with("unk__");
            type.dims->push_back({.extent = dim.has_dim_value() ? std::max<std::int64_t>(dim.dim_value(), -1) : -1,
                                  .symbol = isNamed ? dim.dim_param() : std::string()});
        }
    }
}

}  // namespace

DType dtypeFromCode(std::int64_t code) {
    constexpr std::int64_t float6E2M3 = 27;
    constexpr std::int64_t float6E3M2 = 28;
    if (code == float6E2M3 || code == float6E3M2) {
        fail(ErrorKind::Unsupported, "the element type {} is not supported",
             code == float6E2M3 ? "float6e2m3" : "float6e3m2");
    }
    if (code < 1 || code >= std::ssize(typesByCode)) {
        fail(ErrorKind::InvalidValue, "element type {} is outside ONNX's types 1 to {}", code, float6E3M2);
    }
    return typesByCode[code];
}

Weight::Pointer weightFromProto(const onnx::TensorProto& proto, const ExternalWeight& external) {
    const DType type = dtypeFromCode(proto.data_type());
    const Shape shape(proto.dims().begin(), proto.dims().end());
    if (type == String) {
        return Weight::of(Tensor::fromStrings(
            shape, std::vector<std::string>(proto.string_data().begin(), proto.string_data().end())));
    }
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
        return externalWeight(proto, type, shape, external);
    }
    return Weight::of(proto.raw_data().empty() ? unpack(type, shape, typedData(proto, type))
                                               : unpack(type, shape, proto.raw_data()));
}

Weight::Pointer weightFromProto(const onnx::SparseTensorProto& proto, const ExternalWeight& external) {
    const Weight::Pointer values = weightFromProto(proto.values(), external);
    const Weight::Pointer indices = weightFromProto(proto.indices(), external);
    const Shape shape(proto.dims().begin(), proto.dims().end());
    // Positions are flat, or one coordinate for each axis.
    const Shape extents = indices->shape().size() == 1 ? Shape{elementCount(shape)} : shape;
    if (indices->size() != values->size() * std::ssize(extents)) {
        fail(ErrorKind::InvalidFile, "a sparse tensor of shape {} has {} but indices of shape {}", describe(shape),
             counted(values->size(), "value"), describe(indices->shape()));
    }
    return Weight::computed(values->dtype(), shape, [=] {
        const Tensor stored = values->load();
        const std::vector<std::int64_t> coordinates = toVector<std::int64_t>(indices->load());
        Tensor dense = Tensor::zeros(stored.dtype(), shape);
        const std::size_t width = elementSize(stored.dtype());
        auto coordinate = coordinates.begin();
        for (std::int64_t i = 0; i < stored.size(); ++i) {
            std::int64_t flat = 0;
            for (const std::int64_t extent : extents) {
                if (*coordinate < 0 || *coordinate >= extent) {
                    fail(ErrorKind::InvalidFile, "the sparse index {} is outside [0, {}]", *coordinate, extent - 1);
                }
                flat = flat * extent + *coordinate++;
            }
            std::copy_n(stored.bytes() + i * width, width, dense.mutableBytes() + flat * width);
        }
        return dense;
    });
}

void tensorToProto(const Tensor& tensor, onnx::TensorProto& proto) {
    proto.set_data_type(codeOf(tensor.dtype()));
    proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
    if (tensor.dtype() == String) {
        for (const StringHandle handle : tensor.data<StringHandle>()) {
            proto.add_string_data(handle.view());
        }
    } else {
        proto.set_raw_data(pack(tensor));
    }
}

TypeInfo typeFromProto(const onnx::TypeProto& proto) {
    TypeInfo type;
    const onnx::TypeProto* inner = &proto;
    while (inner->has_sequence_type() || inner->has_optional_type() || inner->has_map_type()) {
        const ValueKind kind = inner->has_map_type()        ? ValueKind::Map
                               : inner->has_sequence_type() ? ValueKind::Sequence
                                                            : ValueKind::Optional;
        type.containers.push_back(kind);
        inner = kind == ValueKind::Map        ? &inner->map_type().value_type()
                : kind == ValueKind::Sequence ? &inner->sequence_type().elem_type()
                                              : &inner->optional_type().elem_type();
    }
    if (inner->has_tensor_type()) {
        readTensorType(inner->tensor_type(), type);
    } else if (inner->has_sparse_tensor_type()) {
        readTensorType(inner->sparse_tensor_type(), type);
    }
    return type;
}

void typeToProto(const TypeInfo& type, onnx::TypeProto& proto) {
    onnx::TypeProto* inner = &proto;
    for (const ValueKind kind : type.containers) {
        inner = kind == ValueKind::Map        ? inner->mutable_map_type()->mutable_value_type()
                : kind == ValueKind::Sequence ? inner->mutable_sequence_type()->mutable_elem_type()
                                              : inner->mutable_optional_type()->mutable_elem_type();
    }
    if (type.dtype != Unknown) {
        inner->mutable_tensor_type()->set_elem_type(codeOf(type.dtype));
    }
    if (type.dims) {
        onnx::TensorShapeProto& shape = *inner->mutable_tensor_type()->mutable_shape();
        for (const Dimension& dimension : *type.dims) {
            onnx::TensorShapeProto::Dimension& dim = *shape.add_dim();
            if (dimension.isFixed()) {
                dim.set_dim_value(dimension.extent);
            } else if (!dimension.symbol.empty()) {
                dim.set_dim_param(dimension.symbol);
            }
        }
    }
}

}  // namespace graphstep::onnxformat

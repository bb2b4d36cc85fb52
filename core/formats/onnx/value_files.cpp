#include "core/formats/onnx/value_files.h"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/onnx-data.pb.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cstdint>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/onnx/tensor_proto.h"
#include "core/tensor/convert.h"

namespace graphstep::onnxformat {
namespace {

Value fromProto(const onnx::TensorProto& proto) {
    return weightFromProto(proto, {})->load();
}

Value fromProto(const onnx::SequenceProto& proto) {
    if (proto.map_values_size() + proto.optional_values_size() + proto.sparse_tensor_values_size() > 0) {
        fail(ErrorKind::Unsupported, "only sequences of tensors and of sequences can be read");
    }
    Values items;
    for (const onnx::TensorProto& item : proto.tensor_values()) {
        items.push_back(fromProto(item));
    }
    for (const onnx::SequenceProto& item : proto.sequence_values()) {
        items.push_back(fromProto(item));
    }
    return Value::sequence(std::move(items));
}

Value fromProto(const onnx::OptionalProto& proto) {
    if (proto.has_tensor_value()) {
        return Value::optional(fromProto(proto.tensor_value()));
    }
    return proto.has_sequence_value() ? Value::optional(fromProto(proto.sequence_value())) : Value::optional();
}

void toProto(const Value& value, onnx::TensorProto& proto) {
    tensorToProto(value.tensor(), proto);
}

void toProto(const Value& value, onnx::MapProto& proto) {
    const Tensor& keys = value.items()[0].tensor();
    const Tensor& values = value.items()[1].tensor();
    proto.set_key_type(keys.dtype() == DType::String ? onnx::TensorProto::STRING : onnx::TensorProto::INT64);
    proto.mutable_values()->set_elem_type(onnx::SequenceProto::TENSOR);
    for (std::int64_t i = 0; i < keys.size(); ++i) {
        if (keys.dtype() == DType::String) {
            proto.add_string_keys(elementText(keys, i));
        } else {
            proto.add_keys(elementAs<std::int64_t>(keys, i));
        }
        Tensor item = Tensor::uninitialized(values.dtype(), {});
        convertElement(values, i, values.dtype(), item.mutableBytes());
        tensorToProto(item, *proto.mutable_values()->add_tensor_values());
    }
}

void toProto(const Value& value, onnx::SequenceProto& proto) {
    proto.set_elem_type(onnx::SequenceProto::TENSOR);
    for (const Value& item : value.items()) {
        if (item.kind() == ValueKind::Sequence) {
            proto.set_elem_type(onnx::SequenceProto::SEQUENCE);
            toProto(item, *proto.add_sequence_values());
        } else if (item.kind() == ValueKind::Map) {
            proto.set_elem_type(onnx::SequenceProto::MAP);
            toProto(item, *proto.add_map_values());
        } else {
            toProto(item, *proto.add_tensor_values());
        }
    }
}

void toProto(const Value& value, onnx::OptionalProto& proto) {
    for (const Value& item : value.items()) {
        if (item.isTensor()) {
            proto.set_elem_type(onnx::OptionalProto::TENSOR);
            toProto(item, *proto.mutable_tensor_value());
        } else {
            proto.set_elem_type(onnx::OptionalProto::SEQUENCE);
            toProto(item, *proto.mutable_sequence_value());
        }
    }
}

template <typename Proto>
NamedValue parseAs(std::string_view bytes, ValueKind kind) {
    Proto proto;
    if (!proto.ParseFromString(bytes)) {
        fail(ErrorKind::InvalidFile, "this is not an ONNX {}", name(kind));
    }
    return {proto.name(), fromProto(proto)};
}

template <typename Proto>
std::string serializeAs(const std::string& name, const Value& value) {
    Proto proto;
    proto.set_name(name);
    toProto(value, proto);
    if (proto.ByteSizeLong() > std::size_t(INT32_MAX)) {
        fail(ErrorKind::Limit, "'{}' is above protobuf's limit of 2 GB; save it as .npz", name);
    }
    return proto.SerializeAsString();
}

/// Adds or removes an optional around the value, so that it is of the `declared` kind.
std::string serializeValue(const NamedValue& named, ValueKind declared) {
    Value value = named.value;
    if (declared == ValueKind::Optional && value.kind() != declared) {
        value = Value::optional(value);
    } else if (declared != ValueKind::Optional && value.kind() == ValueKind::Optional && !value.items().empty()) {
        value = Value(value.items()[0]);
    }
    switch (value.kind()) {
        case ValueKind::Sequence:
            return serializeAs<onnx::SequenceProto>(named.name, value);
        case ValueKind::Optional:
            return serializeAs<onnx::OptionalProto>(named.name, value);
        case ValueKind::Map:
            return serializeAs<onnx::MapProto>(named.name, value);
        default:
            return serializeAs<onnx::TensorProto>(named.name, value);
    }
}

}  // namespace

bool isTensorProto(std::string_view bytes) {
    // Field 1 is a tensor's dimensions or a model's IR version. Field 2 is a number only in a tensor: its type.
    enum Tag : std::uint8_t { Dimension = 0x08, PackedDimensions = 0x0a, DataType = 0x10 };
    google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                  int(std::min<std::size_t>(bytes.size(), 4096)));
    while (true) {
        const std::uint32_t tag = stream.ReadTag();
        std::uint64_t number = 0;
        if (!stream.ReadVarint64(&number) || (tag == PackedDimensions && !stream.Skip(int(number)))) {
            return false;
        }
        if (tag != Dimension && tag != PackedDimensions) {
            return tag == DataType && number != 0;
        }
    }
}

NamedValue parseValue(std::string_view bytes, ValueKind kind) {
    switch (kind) {
        case ValueKind::Sequence:
            return parseAs<onnx::SequenceProto>(bytes, kind);
        case ValueKind::Optional:
            return parseAs<onnx::OptionalProto>(bytes, kind);
        case ValueKind::Map:
            fail(ErrorKind::Unsupported, "a map cannot be fed");
        default:
            return parseAs<onnx::TensorProto>(bytes, kind);
    }
}

void addTestData(std::vector<FolderFile>& files, std::string_view stem, const Graph& graph,
                 const std::vector<ValueId>& ids, const Values& values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (ids[i] != noValue) {
            const ValueInfo& info = graph.value(ids[i]);
            const std::vector<ValueKind>& containers = info.type().containers;
            const auto write = [named = NamedValue{info.name(), values[i]},
                                kind = containers.empty() ? ValueKind::Tensor : containers.front()](
                                   const std::string& path) { writeFile(path, serializeValue(named, kind)); };
            files.push_back({text("{}_{}.pb", stem, i), write});
        }
    }
}

}  // namespace graphstep::onnxformat

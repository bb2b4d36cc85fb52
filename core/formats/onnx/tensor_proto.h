#pragma once

#include <functional>
#include <string>

#include "core/graph/type_info.h"
#include "core/graph/weight.h"

namespace onnx {
class SparseTensorProto;
class TensorProto;
class TypeProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// Makes the weight whose bytes lie at an offset of the file that an external-data location names.
using ExternalWeight =
    std::function<Weight::Pointer(DType, const Shape&, const std::string& location, std::int64_t offset)>;

/// `external` may be empty where external data is not allowed.
[[nodiscard]] Weight::Pointer weightFromProto(const onnx::TensorProto& proto, const ExternalWeight& external);
[[nodiscard]] Weight::Pointer weightFromProto(const onnx::SparseTensorProto& proto, const ExternalWeight& external);
void tensorToProto(const Tensor& tensor, onnx::TensorProto& proto);

[[nodiscard]] TypeInfo typeFromProto(const onnx::TypeProto& proto);
void typeToProto(const TypeInfo& type, onnx::TypeProto& proto);

}  // namespace graphstep::onnxformat

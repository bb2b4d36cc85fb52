#pragma once

#include <vector>

#include "core/formats/onnx/tensor_proto.h"
#include "core/graph/model.h"

namespace onnx {
class FunctionProto;
class GraphProto;
class ModelProto;
class NodeProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// `inferred` is the model's graph after shape inference, or null.
[[nodiscard]] Graph readGraph(const onnx::ModelProto& model, const onnx::GraphProto* inferred,
                              const ExternalWeight& external, std::vector<Diagnostic>& diagnostics);

/// The body that `function` gives to `call`, which is `caller` as a proto. It captures what the caller's bodies do.
[[nodiscard]] Graph readExpansion(const onnx::FunctionProto& function, const onnx::NodeProto& call, const Node& caller);

}  // namespace graphstep::onnxformat

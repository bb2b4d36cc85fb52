#pragma once

namespace onnx {
class GraphProto;
class ModelProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// Fills `inferred` with the model's graph as libonnx's shape inference annotates it. False if that crashed or took too
/// long. Honours a CancellationScope.
[[nodiscard]] bool inferShapes(const onnx::ModelProto& model, onnx::GraphProto& inferred);

}  // namespace graphstep::onnxformat

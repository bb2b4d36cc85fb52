#pragma once

namespace onnx {
class ModelProto;
}

namespace graphstep::onnxformat {

/// Fails if the model has too many nodes, or nests them too deep, once every call of a function is expanded. A few
/// functions that call each other can stand for billions, so this counts without expanding.
void requireWithinLimits(const onnx::ModelProto& model);

}  // namespace graphstep::onnxformat

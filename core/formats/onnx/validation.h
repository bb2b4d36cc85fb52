#pragma once

#include <vector>

#include "core/graph/model.h"

namespace onnx {
class ModelProto;
class NodeProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// Reports what inference held against a top-level node, given its twin in the inferred graph.
void reportInferenceFault(const onnx::NodeProto& twin, const Node& node, std::vector<Diagnostic>& diagnostics);

/// Checks the counts of inputs and outputs and the attributes against the operator's definition.
void checkAgainstSchema(const onnx::NodeProto& proto, const Node& node, std::vector<Diagnostic>& diagnostics);
/// Of the standard domain.
[[nodiscard]] std::int64_t newestOpset();
/// Warns of operator sets newer than the definitions that graphstep was built with.
void checkOpsets(const onnx::ModelProto& model, std::vector<Diagnostic>& diagnostics);

}  // namespace graphstep::onnxformat

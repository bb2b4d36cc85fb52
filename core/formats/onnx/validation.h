#pragma once

#include <vector>

#include "core/graph/model.h"

namespace onnx {
class NodeProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// Reports what inference held against a top-level node, given its twin in the inferred graph.
void reportInferenceFault(const onnx::NodeProto& twin, const Node& node, std::vector<Diagnostic>& diagnostics);

/// Checks the counts of inputs and outputs and the attributes against the operator's definition.
void checkAgainstSchema(const onnx::NodeProto& proto, const Node& node, std::vector<Diagnostic>& diagnostics);
/// Of the standard domain, in libonnx.
[[nodiscard]] std::int64_t newestOpset();

}  // namespace graphstep::onnxformat

#pragma once

#include <string>

#include "core/graph/graph.h"

namespace onnx {
class NodeProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// The node's operator, attributes and bodies, without its inputs and outputs.
void operatorToProto(const Node& node, onnx::NodeProto& proto);

/// A serialised model whose main graph is `graph`, with the operator sets and functions that its nodes need.
[[nodiscard]] std::string serializeModel(const Graph& graph);

/// Bytes that, appended to any serialised model of `graph`, add these tensors to its outputs: protobuf merges them.
[[nodiscard]] std::string moreOutputs(const Graph& graph, const std::vector<ValueId>& tensors);

}  // namespace graphstep::onnxformat

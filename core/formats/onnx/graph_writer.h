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

}  // namespace graphstep::onnxformat

#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/graph/graph.h"

namespace onnx {
class ModelProto;
class NodeProto;
class TensorProto;
}  // namespace onnx

namespace graphstep::onnxformat {

/// The node's operator, attributes and bodies, without its inputs and outputs.
void operatorToProto(const Node& node, onnx::NodeProto& proto);

struct WriteOptions {
    std::int64_t opset = 0;  ///< The one to bring older standard nodes to. With 0 it is that of the first.
    std::function<void(onnx::TensorProto&)> onInitializer;
};

void modelToProto(const Graph& graph, const WriteOptions& options, onnx::ModelProto& model);
/// Fails above protobuf's limit.
[[nodiscard]] std::string serialized(const onnx::ModelProto& model);

/// A serialised model whose main graph is `graph`, with the operator sets and functions that its nodes need.
[[nodiscard]] std::string serializeModel(const Graph& graph);

/// Bytes that, appended to any serialised model of `graph`, add these tensors to its outputs: protobuf merges them.
[[nodiscard]] std::string moreOutputs(const Graph& graph, const std::vector<ValueId>& tensors);

}  // namespace graphstep::onnxformat

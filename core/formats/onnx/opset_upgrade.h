#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/graph.h"

namespace onnx {
class NodeProto;
}  // namespace onnx

// One file has one operator set, so nodes from two files must be brought to the same.
namespace graphstep::onnxformat {

/// The first operator set from `least` on that every standard node of the graph can be brought up to.
[[nodiscard]] std::int64_t commonOpset(const Graph& graph, std::int64_t least);

/// `written`, which is `node`, as the nodes that mean the same in `opset`. Fails if libonnx knows no way.
[[nodiscard]] std::vector<onnx::NodeProto> upgraded(const Graph& graph, const Node& node, onnx::NodeProto written,
                                                    std::int64_t opset);

}  // namespace graphstep::onnxformat

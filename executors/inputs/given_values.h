#pragma once

#include <string>

#include "core/graph/graph.h"
#include "core/tensor/value.h"

// Values that a user gives a run that has started, from a file of tensors.
namespace graphstep {

/// The file's value of any of those names, or else its only one.
[[nodiscard]] Value readReplacement(const std::string& path, const ValueInfo& wanted);

/// A value for each output of the node, by name. A node with one output also takes a lone tensor without a name.
[[nodiscard]] Values readOutputs(const std::string& path, const Graph& graph, const Node& node);

}  // namespace graphstep

#pragma once

#include <string>

#include "core/graph/graph.h"

namespace graphstep {

/// The tensor in the wanted type. Floats convert among themselves, as do integers whose values fit, and either may
/// stand for a type that NumPy lacks. Otherwise fails, saying what `subject` wants and what was given.
[[nodiscard]] Tensor conform(const Tensor& given, const TypeInfo& wanted, const std::string& subject);

/// The outputs that a user supplies for a node, checked against what the model knows of them.
[[nodiscard]] Values conformOutputs(const Graph& graph, const Node& node, Values outputs);

}  // namespace graphstep

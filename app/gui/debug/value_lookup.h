#pragma once

#include <optional>
#include <string>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"
#include "viewers/tensor/tensor_analysis.h"

// Finds things in a model for the window.
namespace graphstep {

[[nodiscard]] GraphSelection selectionOf(const Graph& graph, const Node& node);
/// A node or a value by name, at any depth; empty if there is none. `run` may be null. The graph where it stands
/// is searched first, since bodies may use the same names for their values.
[[nodiscard]] GraphSelection findNodeNamed(const Model& model, const Snapshot* run, const std::string& name);
[[nodiscard]] GraphSelection findValueNamed(const Model& model, const Snapshot* run, const std::string& name);

/// What the operators around a value say that its numbers mean. `read` gives the graph's other values.
[[nodiscard]] std::optional<Quantization> findQuantization(const Graph& graph, ValueId value,
                                                           const std::function<Value(ValueId)>& read);

}  // namespace graphstep

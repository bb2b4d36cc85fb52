#pragma once

#include <string>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"

// Finds things in a model for the window.
namespace graphstep {

[[nodiscard]] GraphSelection selectionOf(const Graph& graph, const Node& node);
/// A node or a value by name, at any depth; empty if there is none. `run` may be null. The graph where it stands
/// is searched first, since bodies may use the same names for their values.
[[nodiscard]] GraphSelection findNodeNamed(const Model& model, const Snapshot* run, const std::string& name);
[[nodiscard]] GraphSelection findValueNamed(const Model& model, const Snapshot* run, const std::string& name);

}  // namespace graphstep

#pragma once

#include <map>
#include <string>

#include "core/graph/graph.h"

// A file may hold an example of each input. It is kept as a value that no node reads.
namespace graphstep {

void addSample(Graph& graph, ValueId input, Weight::Pointer sample);
/// By the name of their input.
[[nodiscard]] std::map<std::string, Weight::Pointer> samplesOf(const Graph& graph);
[[nodiscard]] bool isSample(const ValueInfo& value);

}  // namespace graphstep

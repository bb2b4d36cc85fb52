#pragma once

#include "core/graph/graph.h"

// A file may hold an example of each input. It is kept as a value that no node reads.
namespace graphstep {

void addSample(Graph& graph, ValueId input, Weight::Pointer sample);
/// Null if the input has none. Takes linear time.
[[nodiscard]] Weight::Pointer sampleOf(const Graph& graph, const ValueInfo& input);
[[nodiscard]] bool isSample(const ValueInfo& value);

}  // namespace graphstep

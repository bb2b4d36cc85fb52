#pragma once

#include "core/graph/model.h"
#include "core/trace/trace_reader.h"

namespace graphstep {

/// A model that has what the steps tell: nodes, their connections and their bodies, but no attributes and no weights.
/// It cannot run. `path` is the trace's.
[[nodiscard]] ModelPointer modelFromSteps(const SavedTrace& trace, const std::string& path);

}  // namespace graphstep

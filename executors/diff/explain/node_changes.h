#pragma once

#include <vector>

#include "core/report/report.h"

namespace graphstep::diff {

/// The nodes that only one model has, and those whose operator, settings or connections differ. It runs nothing. Nodes
/// are matched by name, by the names of their outputs, and by `pairs`, which may be empty.
[[nodiscard]] std::vector<NodeChange> nodeChanges(const Model& a, const Model& b, const std::vector<TensorPair>& pairs);

}  // namespace graphstep::diff

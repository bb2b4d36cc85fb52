#pragma once

#include <vector>

#include "core/graph/graph.h"

namespace graphstep {

/// Simple operators that a converter may have put in the place of `node`, each with its name, inputs and outputs and
/// ready to run in its graph. For one input the first is of Family::Identity. Empty for more than two inputs.
[[nodiscard]] std::vector<Node> substitutesFor(const Node& node);

}  // namespace graphstep

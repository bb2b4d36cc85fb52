#pragma once

#include <vector>

#include "executors/ops/op_entry.h"

namespace graphstep::hidetops {

/// The operators that have kernels.
[[nodiscard]] std::vector<OpFamily> families();

/// The row that runs any other node by its own compute expression. Null if that would not be sound.
[[nodiscard]] const OpEntry* expressionOperator(const Node& node);

}  // namespace graphstep::hidetops

#pragma once

#include <vector>

#include "executors/ops/op_entry.h"

namespace graphstep::onnxops {

/// The tables of every file in this folder.
[[nodiscard]] std::vector<OpFamily> families();

/// Constant, If, Loop and Scan.
[[nodiscard]] OpFamily controlOps();

}  // namespace graphstep::onnxops

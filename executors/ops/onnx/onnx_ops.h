#pragma once

#include <vector>

#include "executors/ops/op_entry.h"

namespace graphstep::onnxops {

/// The tables of every file in this folder.
[[nodiscard]] std::vector<OpFamily> families();

/// Constant, If, Loop and Scan.
[[nodiscard]] OpFamily controlOps();

[[nodiscard]] OpFamily castOps();
[[nodiscard]] OpFamily elementwiseOps();
[[nodiscard]] OpFamily generatorOps();
[[nodiscard]] OpFamily indexingOps();
[[nodiscard]] OpFamily linearOps();
[[nodiscard]] OpFamily movementOps();
[[nodiscard]] OpFamily normalizationOps();
[[nodiscard]] OpFamily poolingOps();
[[nodiscard]] OpFamily recurrentOps();
[[nodiscard]] OpFamily reductionOps();
[[nodiscard]] OpFamily sequenceOps();

}  // namespace graphstep::onnxops

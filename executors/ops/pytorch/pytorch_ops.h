#pragma once

#include "executors/ops/operator_set.h"

namespace graphstep::pytorchops {

extern const OperatorSet operators;

}  // namespace graphstep::pytorchops

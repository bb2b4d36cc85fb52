#pragma once

#include "executors/ops/operator_set.h"

namespace graphstep::hidetops {

extern const OperatorSet operators;

}  // namespace graphstep::hidetops

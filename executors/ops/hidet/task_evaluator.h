#pragma once

#include "core/formats/hidet/task.h"

namespace graphstep::hidetops {

/// Computes a task's outputs element by element. Arithmetic follows C++, which Hidet compiles to, but every index is
/// checked and sums accumulate in double precision. Symbolic dimensions take their extents from the inputs.
[[nodiscard]] Values evaluateTask(const hidetformat::Task& task, const std::vector<Tensor>& inputs);

}  // namespace graphstep::hidetops

#pragma once

#include "executors/batch_run.h"
#include "executors/engines/engine.h"

namespace graphstep {

/// runBatch() on any engine. With a real one, the outputs are those of a run with nothing exposed, as the user's own
/// program gets them, and the steps are those of a second run with everything exposed. They take no time, and there
/// are none inside bodies.
[[nodiscard]] BatchResult runBatchOn(const Engine& engine, const Model& model, const BoundInputs& inputs,
                                     BatchOptions options, RunControl* control = nullptr);

}  // namespace graphstep

#pragma once

#include "core/trace/trace_writer.h"
#include "executors/debugger/event.h"
#include "executors/inputs/feeds.h"

namespace graphstep {

/// The values given to a run: the graph's inputs in their order, then any weights.
[[nodiscard]] std::vector<NamedValue> namedInputs(const Model& model, const BoundInputs& inputs);

/// Adds a step to a trace, if its filters keep it.
void traceStep(TraceWriter& trace, const Event& step, TensorCache& cache);

}  // namespace graphstep

#pragma once

#include <optional>
#include <string>

#include "executors/debugger/explanation.h"
#include "executors/debugger/step_log.h"

namespace graphstep {

enum class NonFinite : std::uint8_t { NaN, Inf };

[[nodiscard]] bool holds(NonFinite kind, const ValueSummary& summary);

/// Why an output of this one step is not finite: "Log of -0.1 at [0,3]", or the input or weight that brought it in.
[[nodiscard]] std::string explainStep(NonFinite kind, const Event& step, std::size_t output, TensorCache& cache);

/// Follows the first such element of `slot` back through the run. `slot` must hold one.
[[nodiscard]] Explanation explainOrigin(NonFinite kind, Slot& slot, const StepLog& log, TensorCache& cache);

}  // namespace graphstep

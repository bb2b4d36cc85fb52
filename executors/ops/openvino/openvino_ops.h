#pragma once

#include <vector>

#include "executors/ops/operator_set.h"

namespace graphstep::openvinoops {

extern const OperatorSet operators;

[[nodiscard]] OpFamily controlOps();
[[nodiscard]] OpFamily detectionOps();
[[nodiscard]] OpFamily elementwiseOps();
[[nodiscard]] OpFamily indexingOps();
[[nodiscard]] OpFamily interpolationOps();
[[nodiscard]] OpFamily linearOps();
[[nodiscard]] OpFamily movementOps();
[[nodiscard]] OpFamily priorOps();
[[nodiscard]] OpFamily randomOps();
[[nodiscard]] OpFamily recurrentOps();
[[nodiscard]] OpFamily reductionOps();
[[nodiscard]] OpFamily segmentOps();
[[nodiscard]] OpFamily signalOps();
[[nodiscard]] OpFamily windowOps();

/// None for a FakeConvert, which rounds to 8-bit floats.
[[nodiscard]] std::optional<Grid> fakeQuantizeGrid(const OpCall& op);

using Integers = std::vector<std::int64_t>;

/// The element type that an attribute names.
[[nodiscard]] DType typeAttribute(const OpCall& op, std::string_view name, std::string_view fallback = {});

}  // namespace graphstep::openvinoops

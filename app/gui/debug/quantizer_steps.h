#pragma once

#include <optional>

#include "core/graph/node_view.h"
#include "viewers/tensor/distribution.h"

namespace graphstep {

/// Of the quantiser whose result a value is, dequantised or moved. None if it is no such value.
[[nodiscard]] std::optional<QuantizerSteps> stepsBehind(const Graph& graph, ValueId value, const ValueReader& read);
/// The same, or else of a quantiser that reads the value.
[[nodiscard]] std::optional<QuantizerSteps> stepsAround(const Graph& graph, ValueId value, const ValueReader& read);

}  // namespace graphstep

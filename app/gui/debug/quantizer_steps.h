#pragma once

#include <optional>

#include "core/graph/node_view.h"
#include "viewers/tensor/distribution.h"

namespace graphstep {

/// Of the quantiser whose result a value is, dequantised or moved; or else of one that reads the value.
[[nodiscard]] std::optional<QuantizerSteps> stepsAround(const Graph& graph, ValueId value, const ValueReader& read);

}  // namespace graphstep

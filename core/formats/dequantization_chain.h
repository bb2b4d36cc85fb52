#pragma once

#include <optional>

#include "core/graph/graph.h"

namespace graphstep {

/// For dialects that have no operator to dequantise with: the quantisation of a narrow value that is cast to a float,
/// perhaps has a stored zero point subtracted, and is multiplied by a stored scale.
[[nodiscard]] std::optional<ValueQuantization> findDequantizationChain(const Graph& graph, ValueId value);

}  // namespace graphstep

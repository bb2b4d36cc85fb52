#pragma once

#include <cstdint>

#include "core/graph/graph.h"

namespace graphstep {

/// A plausible value for an input, judged by its name, its type and its use. The same seed and name give the same
/// value in any model.
[[nodiscard]] Value generateInput(const Graph& graph, const ValueInfo& input, const Shape& shape, std::uint64_t seed);

/// Random values for a weight that the file leaves out, scaled so that a product with them keeps its size.
[[nodiscard]] Tensor generateWeight(const ValueInfo& weight, std::uint64_t seed);

/// The extent to use for a dimension that nothing fixes.
[[nodiscard]] std::int64_t defaultExtent(const ValueInfo& input, std::size_t axis);

}  // namespace graphstep

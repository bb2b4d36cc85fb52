#pragma once

#include <optional>

#include "core/graph/graph.h"

namespace graphstep {

/// Where a graph keeps the meaning of a quantised tensor: real = (stored - zeroPoint) * scale.
struct QuantizedOperand {
    ValueId scale = noValue;
    ValueId zeroPoint = noValue;
    std::int64_t axis = 0;
    std::int64_t blockSize = 0;
};

/// Asks the tensor's producer and consumers, looking back through nodes that only move or pick elements.
[[nodiscard]] std::optional<QuantizedOperand> findQuantization(const Graph& graph, ValueId value);

}  // namespace graphstep

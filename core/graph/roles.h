#pragma once

#include <cstdint>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep {

/// What a value depends on.
enum class Role : std::uint8_t {
    Stored,  ///< A weight, or computed from weights alone.
    Sizes,   ///< Computed from weights and the shapes of other tensors.
    Data,
};

/// One for each value. `stored` are inputs or captures that are known to be weights.
[[nodiscard]] std::vector<Role> rolesOf(const Graph& graph, const std::vector<ValueId>& stored = {});

}  // namespace graphstep

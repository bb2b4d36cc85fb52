#pragma once

#include <string>
#include <vector>

#include "executors/ops/operator_set.h"

namespace graphstep {

/// What a node has that the row of its operator does not account for, as unreadParts() words it.
[[nodiscard]] std::vector<std::string> beyondRow(const Node& node, const OpEntry& entry, const OperatorSet& set);

/// Takes those parts out of the node.
void trimToRow(Node& node, const OpEntry& entry, const OperatorSet& set);

}  // namespace graphstep

#pragma once

#include <QString>
#include <vector>

#include "viewers/graph/graph_facts.h"

namespace graphstep {

/// The nodes and inputs of the model that match every word of `query`, whatever the case. A word is part
/// of a name, a /regular expression/, or op:, dtype:, shape: or attr: with a pattern. Fails if the query is malformed.
[[nodiscard]] std::vector<GraphSelection> searchModel(const GraphFacts& facts, const QString& query);

}  // namespace graphstep

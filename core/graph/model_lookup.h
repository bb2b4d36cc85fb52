#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"

// What a user can name in a model, and what to tell them of it. Bodies are included.
namespace graphstep {

[[nodiscard]] std::vector<std::string> nodeNames(const Model& model);
[[nodiscard]] std::vector<std::string> valueNames(const Model& model);

/// Fails with the nearest name if there is no such node.
NodeLocation requireNode(const Model& model, const std::string& name);
/// Likewise if no node has that operator, in any case of its letters.
void requireOperator(const Model& model, const std::string& op);

/// "1 error, 2 warnings".
[[nodiscard]] std::string tally(const std::vector<Diagnostic>& diagnostics);

}  // namespace graphstep

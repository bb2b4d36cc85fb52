#pragma once

#include <string>

#include "core/graph/model.h"

// A file of raw weights has no signature, so its size is all that can tell a wrong one.
namespace graphstep {

/// Why the file that the model was read with cannot be its weights. Empty if it can.
[[nodiscard]] std::string weightsFault(const Model& model, const std::string& weightsPath);
/// Why it may not be: it is much larger than the model's weights. Empty if there is no such doubt.
[[nodiscard]] std::string weightsDoubt(const ModelTotals& totals, const std::string& weightsPath);

}  // namespace graphstep

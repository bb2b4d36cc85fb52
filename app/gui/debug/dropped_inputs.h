#pragma once

#include <string>
#include <vector>

#include "executors/inputs/input_choices.h"

namespace graphstep {

/// What an input gets from a picture or a file of one tensor, with the options in `choices`. Fails if that does not
/// fit.
[[nodiscard]] Value readAsInput(const Model& model, const ValueInfo& input, const std::string& path,
                                const InputChoices& choices);

/// The inputs that a file fits, the likeliest first: one that it is named after, then those that have no file yet.
/// Fails, saying why, if it fits none.
[[nodiscard]] std::vector<std::string> inputsFitting(const Model& model, const std::string& path,
                                                     const InputChoices& choices);

}  // namespace graphstep

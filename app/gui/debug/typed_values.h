#pragma once

#include <QString>
#include <map>

#include "executors/inputs/input_choices.h"

namespace graphstep {

/// Adds what the user has typed for the inputs to the files of `choices`, as the JSON that feedOne() takes. Paths are
/// left out. Bare numbers fill an input's shape in order. A closing "..." repeats the last until the input has the size
/// that the dimensions and the other typed inputs give it. Fails if they cannot fill it.
[[nodiscard]] InputChoices withTypedValues(InputChoices choices, const Model& model,
                                           const std::map<const ValueInfo*, QString>& fields);

}  // namespace graphstep

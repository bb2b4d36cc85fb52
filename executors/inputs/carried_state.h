#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"

namespace graphstep {

/// Something that one call of a model hands to the next. Both values are of its main graph.
struct Carried {
    ValueId in = noValue;
    ValueId out = noValue;
    std::string name;       ///< Under which it is fed.
    bool isHidden = false;  ///< The model keeps it. Otherwise the caller feeds an output back.
};

/// The model's variables, and the inputs that are named after an output as exporters name a cache or a recurrent state:
/// past and present, h_in and h_out, state and stateN.
[[nodiscard]] std::vector<Carried> carriedBy(const Model& model);

}  // namespace graphstep

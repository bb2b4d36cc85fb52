#pragma once

#include <vector>

#include "executors/diff/judge.h"

namespace graphstep::diff {

/// Measures the outputs, and finds by experiment what the rounding of each region costs them. A quantiser that clips
/// at a cost becomes a culprit.
void weighCost(const Alignment& alignment, const Judgement& judgement, std::vector<ValueId> outputs, const Brief& brief,
               Findings& findings);

}  // namespace graphstep::diff

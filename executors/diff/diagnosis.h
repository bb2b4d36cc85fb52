#pragma once

#include "executors/diff/alignment.h"

namespace graphstep::compare {

/// Says why a pair's region goes wrong, and narrows the blame to the fewest of its nodes. Most reasons are proved by
/// experiment: A's region is changed in one way, and then gives B's result.
[[nodiscard]] Culprit diagnose(const Alignment& alignment, const Link& link, double tolerance);

}  // namespace graphstep::compare

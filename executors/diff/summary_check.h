#pragma once

#include "core/report/report.h"
#include "executors/diff/pass.h"

namespace graphstep::compare {

/// Compares the main graph with a trace that holds no tensors. Equal hashes prove a match and distant statistics a
/// difference; a tensor for which neither holds stays unchecked. A node is a culprit only if all that it reads matches.
void judgeBySummaries(const Pass& a, const Pass& b, DiffReport& report);

}  // namespace graphstep::compare

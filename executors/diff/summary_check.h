#pragma once

#include "executors/diff/findings.h"

namespace graphstep::diff {

/// Compares a run with a trace that holds no tensors. Equal hashes prove a match and distant statistics a difference.
/// A tensor for which neither holds leaves the verdict open. A node is a culprit only if all that it reads matches.
void judgeBySummaries(const Pass& a, const Pass& b, Findings& findings);

}  // namespace graphstep::diff

#pragma once

#include "executors/diff/findings.h"

namespace graphstep::diff {

/// Completes the report with its coverage, verdict and summary. If `isReversed`, its sides are exchanged too.
void conclude(Findings& findings, bool isReversed);

}  // namespace graphstep::diff

#pragma once

#include "core/report/report.h"

namespace graphstep::compare {

/// Fills in the coverage, the verdict and the summary from the pairs and the culprits. `obstacle` says why a side did
/// not run to its end, or is empty.
void reachVerdict(DiffReport& report, const std::string& obstacle);

}  // namespace graphstep::compare

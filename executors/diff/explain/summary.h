#pragma once

#include <string>

#include "executors/diff/findings.h"
#include "executors/diff/policy/decide.h"

namespace graphstep::diff {

/// How an output is ruined: "'y' has a relative error of 0.62 and a cosine of 0.79".
[[nodiscard]] std::string describeRuin(const OutputEvidence& output, const policy::Ruin& ruin);

/// One sentence that gives the verdict's ground. The report of `findings` is already as the user sees it.
[[nodiscard]] std::string summaryOf(const policy::Decision& decision, const Findings& findings);

/// Whether a match would come at a cost to the outputs.
[[nodiscard]] bool isLossy(const Findings& findings);

}  // namespace graphstep::diff

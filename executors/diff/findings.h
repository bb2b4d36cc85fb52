#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "executors/diff/explain/reason.h"
#include "executors/diff/pairing/anchors.h"
#include "executors/diff/policy/evidence.h"

namespace graphstep::diff {

/// What the user has asked of a comparison.
struct Brief {
    TensorMap map;
    std::optional<ElementTolerance> tolerance;
    std::vector<ValueId> outputs;  ///< Those of A that matter. Empty for all.
    Sides sides;
    bool ranksSites = true;
};

/// What a comparison has found so far, before the verdict.
struct Findings {
    DiffReport report;
    Evidence evidence;
    std::vector<LineUp> lineUps;           ///< For each pair of the report.
    std::vector<std::size_t> outputPairs;  ///< For each output of the evidence.
    std::optional<Culprit> costliestSite;  ///< It is the culprit if rounding turns out to ruin an output.
    /// How the two interfaces had to be fitted to each other, which the summary says.
    std::vector<std::string> adjustments;
};

}  // namespace graphstep::diff

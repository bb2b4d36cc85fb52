#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/report/report.h"
#include "executors/diff/evidence/outputs.h"
#include "executors/diff/explain/reason.h"
#include "executors/diff/memory_shares.h"
#include "executors/diff/pairing/anchors.h"
#include "executors/diff/policy/evidence.h"

namespace graphstep::diff {

/// What the user has asked of a comparison.
struct Brief {
    TensorMap map;
    std::optional<ElementTolerance> tolerance;
    std::vector<ValueId> outputs;  ///< Those of A that matter. Empty for all.
    Sides sides;
    MemoryShares memory;
    bool ranksSites = true;
    /// The inputs are one sample of a set. Whether a range is too narrow is then for the set to say.
    bool isOfSet = false;
    bool isOfRuinedSet = false;
    ValuePairs stored;  ///< What each side keeps for its next call, where one of them hides that.
};

/// The rows of a table of A that differ in B, and that no input reached.
struct UnreachedRows {
    std::int64_t extent = 0;
    std::vector<std::int64_t> rows;  ///< The first few.
};

/// What a comparison has found so far, before the verdict.
struct Findings {
    DiffReport report;
    Evidence evidence;
    std::vector<LineUp> lineUps;           ///< For each pair of the report.
    std::vector<std::size_t> outputPairs;  ///< For each output of the evidence.
    std::vector<OutputGauge> gauges;       ///< The same.
    std::optional<Culprit> clipping;       ///< With Brief::isOfSet, in the place of a culprit.
    std::optional<UnreachedRows> unreached;
    std::optional<Culprit> costliestSite;  ///< It is the culprit if rounding turns out to ruin an output.
    /// On which inputs the verdict holds, as clauses of the summary.
    std::vector<std::string> scope;
    /// How the two interfaces had to be fitted to each other, which the summary says.
    std::vector<std::string> adjustments;
};

}  // namespace graphstep::diff

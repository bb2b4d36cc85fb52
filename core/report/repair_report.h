#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/formats/exclusion_lists.h"
#include "core/report/report.h"

namespace graphstep {

/// How near to A's the outputs must come.
struct RepairTarget {
    enum class Kind : std::uint8_t { Match, Cosine, Top1, Decibels };

    Kind kind = Kind::Match;
    double least = 0;
};

struct RepairGoal {
    RepairTarget target;
    /// The share of B's narrow weights that may be widened for their rounding. Beyond it, one may as well use A.
    double mostWidened = 0.9;
};

/// Reads "match", "cosine=0.999", "top1=0.9", "top1=90%" or "db=30".
[[nodiscard]] RepairTarget parseRepairTarget(std::string_view words);
/// The same from its two parts.
[[nodiscard]] RepairTarget parseRepairTarget(RepairTarget::Kind kind, std::string_view number);
/// "a sound match", "90% top-1 agreement".
[[nodiscard]] std::string describe(const RepairTarget& target);
/// "31.5".
[[nodiscard]] std::string decibelText(double relativeError);
/// Reads "0.4" or "40%". `what` names it in the error.
[[nodiscard]] double parseShare(std::string_view word, std::string_view what);

/// A region of B in whose place A's nodes stand.
struct WidenedRegion {
    enum class Why : std::uint8_t { Fault, Overflow, Rounding };

    std::string name;
    std::vector<std::string> a;
    std::vector<std::string> b;
    Why why = Why::Rounding;
    std::string reason;
    std::optional<double> effect;  ///< The damage that it alone does to the outputs, from 0 to 1.
    double share = 0;              ///< Of B's narrow weights.
};

[[nodiscard]] std::string_view name(WidenedRegion::Why why);

/// One choice of regions, measured on the samples of the search. Its figures are each those of the worst output.
struct RepairPoint {
    double share = 0;  ///< Of B's narrow weights that are widened. If it has none, of all its weights.
    std::int64_t regions = 0;
    std::int64_t weightBytes = 0;
    double damage = 0;  ///< As WidenedRegion::effect, so that a ruined channel counts as a ruined whole does.
    double relativeError = 0;
    double cosine = 1;
    std::optional<double> top1Agreement;
    bool meetsTarget = false;
    bool isChosen = false;
};

/// What was made of the repaired file. A part is empty if it did not come to that.
struct RepairVerification {
    std::string engineCheck;                      ///< ONNX Runtime's figure, or why there is none.
    std::vector<OutputComparison> engineOutputs;  ///< As RepairReport::after.
    std::optional<Verdict> verdict;               ///< Of the full diff with A.
    std::string summary;
};

struct RepairReport {
    enum class Outcome : std::uint8_t {
        Repaired,
        Unneeded,  ///< B meets the target as it is.
        Missed,    ///< All else is then of the best that was found, and nothing is written.
    };

    Outcome outcome = Outcome::Missed;
    std::string summary;
    RepairTarget target;
    std::vector<WidenedRegion> regions;  ///< In A's order of execution.
    std::vector<ExclusionList> lists;
    /// On the samples that were held out, if any were.
    std::vector<OutputComparison> before;
    std::vector<OutputComparison> after;
    double damageBefore = 0;
    double damageAfter = 0;
    std::vector<RepairPoint> curve;  ///< By the number of regions. One is chosen.

    std::int64_t weightBytesOfA = 0;
    std::int64_t weightBytesOfB = 0;
    std::vector<std::string> written;  ///< The model, and then its external data.

    std::vector<std::string> searched;  ///< Names of samples.
    std::vector<std::string> heldOut;
    int heldOutMisses = 0;  ///< Choices that the held-out samples turned down.
    std::vector<SkippedSample> skipped;
    std::int64_t runs = 0;

    RepairVerification verification;
    std::vector<std::string> notes;

    /// Null if no choice could be measured.
    [[nodiscard]] const RepairPoint* chosen() const;
    /// The nodes of A in all regions, each once.
    [[nodiscard]] std::vector<std::string> widened() const;
    /// Faults, then overflows, then rounding; of each, the costliest first.
    [[nodiscard]] std::vector<WidenedRegion> rankedRegions() const;
    /// Cells of a table: the output, when, its relative error, largest difference, cosine and top-1 agreement.
    [[nodiscard]] std::vector<std::vector<std::string>> outputRows() const;
    /// "Weights: 3 MB, against 2 MB in B and 8 MB in A". Only if one is chosen.
    [[nodiscard]] std::string sizeText() const;
    /// "on 21 samples that the search did not see".
    [[nodiscard]] std::string scope() const;
};

[[nodiscard]] std::string_view name(RepairReport::Outcome outcome);
[[nodiscard]] std::string toJsonText(const RepairReport& report);

}  // namespace graphstep

#pragma once

#include <optional>

#include "executors/diff/policy/outputs.h"

namespace graphstep::diff::policy {

/// What a verdict rests on, in the order in which these are looked at.
enum class Ground : std::uint8_t {
    GeneratedWeight,
    Culprit,
    Stopped,
    NothingCompared,
    Random,
    RuinedOnMadeUpInputs,
    Ruined,
    Untested,
    NoOutputs,
    NotFinite,
    Sound,
};

struct Decision {
    Verdict verdict = Verdict::Inconclusive;
    Ground ground = Ground::NothingCompared;
    std::optional<Cause> cause;
    std::size_t output = 0;  ///< The one that is ruined or not finite.
    std::optional<Ruin> ruin;
};

/// A pure function. "Match" is what remains when nothing speaks against it and nothing was left untested.
[[nodiscard]] Decision decide(const Evidence& evidence);

}  // namespace graphstep::diff::policy

#include "executors/diff/policy/decide.h"

namespace graphstep::diff::policy {

Decision decide(const Evidence& evidence) {
    const auto open = [](Ground ground) { return Decision{Verdict::Inconclusive, ground}; };
    if (!evidence.findings.empty()) {
        return evidence.firstReadsGeneratedWeight ? open(Ground::GeneratedWeight)
                                                  : Decision{Verdict::Diverge, Ground::Culprit, evidence.findings[0]};
    }
    if (!evidence.obstacle.empty()) {
        return open(Ground::Stopped);
    }
    if (!evidence.hasCompared) {
        return open(Ground::NothingCompared);
    }
    if (evidence.isRandom) {
        return open(Ground::Random);
    }
    for (std::size_t i = 0; i < evidence.outputs.size(); ++i) {
        const OutputEvidence& output = evidence.outputs[i];
        if (const std::optional<Ruin> ruin = ruinOf(output, evidence.hasElementTolerance)) {
            // Made-up values can show a fault. They cannot show that calibration or precision is bad.
            const bool provesNothing =
                evidence.hasMadeUpInputs && output.coarseness == Coarseness::Quantized && !evidence.hasElementTolerance;
            return provesNothing ? Decision{Verdict::Inconclusive, Ground::RuinedOnMadeUpInputs, {}, i, ruin}
                                 : Decision{Verdict::Diverge, Ground::Ruined, Cause::Precision, i, ruin};
        }
    }
    if (!evidence.untested.empty()) {
        return open(Ground::Untested);
    }
    if (evidence.lacksOutputs) {
        return open(Ground::NoOutputs);
    }
    for (std::size_t i = 0; i < evidence.outputs.size(); ++i) {
        if (evidence.outputs[i].sharedNans > 0 || evidence.outputs[i].hasNoFiniteValue) {
            return {Verdict::Inconclusive, Ground::NotFinite, {}, i};
        }
    }
    return {Verdict::Match, Ground::Sound};
}

}  // namespace graphstep::diff::policy

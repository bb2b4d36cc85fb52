#pragma once

#include <optional>

#include "executors/diff/policy/evidence.h"

// What do probes and sets of samples show? Pure functions.
namespace graphstep::diff::policy {

/// The error of the outputs beyond which a probe is compared tensor by tensor.
[[nodiscard]] double suspectError(double firstError, Coarseness coarseness);

/// Made-up values can show a fault, but not that precision is bad. `isUnusual`: they are far from the usual size.
[[nodiscard]] bool probeShowsFault(const Evidence& evidence, std::optional<Cause> firstCause, bool isUnusual);

/// One output over a set of samples, in constant memory.
class Pool {
public:
    void add(const OutputEvidence& sample, bool hasElementTolerance);
    /// As if all the samples were one tensor. Channels and rows count as lost if they are in half of the samples.
    [[nodiscard]] OutputEvidence pooled() const;
    /// What the verdict rests on. In float32 no sample has an excuse, so one that is ruined stands for the set.
    [[nodiscard]] OutputEvidence decisive() const { return ruined_ ? *ruined_ : pooled(); }
    [[nodiscard]] bool isEmpty() const { return samples_ == 0; }

private:
    OutputEvidence sum_;
    std::optional<OutputEvidence> ruined_;
    Reading lostSlices_;
    double signalSquares_ = 0;
    double errorSquares_ = 0;
    double centredSquares_ = 0;
    double cosines_ = 0;
    double agreements_ = 0;
    double divergences_ = 0;
    double rows_ = 0;
    std::int64_t samples_ = 0;
    std::int64_t samplesWithLostSlices_ = 0;
};

}  // namespace graphstep::diff::policy

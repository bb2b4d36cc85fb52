#include "executors/diff/policy/search.h"

#include <algorithm>
#include <cmath>

#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff::policy {

double suspectError(double firstError, Coarseness coarseness) {
    return std::max(floatSlack, firstError * (coarseness == Coarseness::Wide ? suspectInFloats : suspectInLossy));
}

bool probeShowsFault(const Evidence& evidence, std::optional<Cause> firstCause, bool isUnusual) {
    if (firstCause) {
        return *firstCause != Cause::Precision && !evidence.firstReadsGeneratedWeight;
    }
    return !isUnusual && evidence.obstacle.empty() && !evidence.isRandom &&
           std::ranges::any_of(evidence.outputs, [&](const OutputEvidence& output) {
               return (output.coarseness == Coarseness::Wide || evidence.hasElementTolerance) &&
                      ruinOf(output, evidence.hasElementTolerance);
           });
}

void Pool::add(const OutputEvidence& sample, bool hasElementTolerance) {
    const Difference& one = sample.difference;
    const std::optional<Ruin> ruin = ruinOf(sample, hasElementTolerance);
    const bool hasNoExcuse = sample.coarseness == Coarseness::Wide || !std::isfinite(one.relative);
    if (ruin && hasNoExcuse && (!ruined_ || one.relative > ruined_->difference.relative)) {
        ruined_ = sample;
    }
    if (ruin && ruin->kind == Ruin::Kind::Slices) {
        ++samplesWithLostSlices_;
        lostSlices_ = sample.reading;
    }
    if (samples_++ == 0) {
        sum_ = {.name = sample.name,
                .coarseness = sample.coarseness,
                .isDiscrete = sample.isDiscrete,
                .picksScores = sample.picksScores,
                .isExplainedByTies = sample.isExplainedByTies};
    }
    Difference& all = sum_.difference;
    all.count += one.count;
    all.unequal += one.unequal;
    all.nonFinite += one.nonFinite;
    all.outside += one.outside;
    all.sizesDiffer |= one.sizesDiffer;
    all.worst = std::max(all.worst, one.worst);
    all.largest = std::max(all.largest, one.largest);
    sum_.sharedNans += sample.sharedNans;
    sum_.hasNoFiniteValue = sample.hasNoFiniteValue && (samples_ == 1 || sum_.hasNoFiniteValue);
    signalSquares_ += one.signal * one.signal * double(one.count);
    errorSquares_ += one.error * one.error * double(one.count);
    centredSquares_ += sample.centredError * sample.centredError;
    cosines_ += one.cosine;
    if (const std::optional<Choices>& choices = sample.choices) {
        const double rows = double(one.count) / double(choices->classes);
        sum_.choices = choices;
        rows_ += rows;
        agreements_ += choices->agreement * rows;
        divergences_ += choices->divergence * rows;
    }
}

OutputEvidence Pool::pooled() const {
    OutputEvidence output = sum_;
    Difference& all = output.difference;
    all.relative = all.sizesDiffer || all.nonFinite > 0 ? INFINITY
                   : errorSquares_ == 0                 ? 0
                   : signalSquares_ > 0                 ? std::sqrt(errorSquares_ / signalSquares_)
                                                        : 1;
    all.cosine = cosines_ / double(samples_);
    output.centredError = std::sqrt(centredSquares_ / double(samples_));
    if (output.choices) {
        output.choices->agreement = agreements_ / rows_;
        output.choices->divergence = divergences_ / rows_;
    }
    output.reading = 2 * samplesWithLostSlices_ >= samples_ ? lostSlices_ : Reading();
    output.reading.largest = all.largest;
    return output;
}

}  // namespace graphstep::diff::policy

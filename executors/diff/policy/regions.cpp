#include "executors/diff/policy/regions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff::policy {
namespace {

double ratio(double error, double limit) {
    return error > 0 ? error / limit : 0;
}

double marginFor(std::size_t pooled) {
    return pooledMargin + fewElementsMargin / std::sqrt(double(std::max<std::size_t>(pooled, 1)));
}

/// Rounding is nearly unbiased, and most faults are not. This much of a slope or an offset is still rounding.
double biasFloor(const Reading& reading, double noise) {
    return (reading.isQuantized ? quantizerBias : floatBias) * noise;
}

double wholeExcess(const Reading& reading) {
    const Part& whole = reading.whole;
    double worst = std::max(ratio(whole.error.size, allowedError(reading)),
                            ratio(whole.worst, singleMargin * reading.worstNoise + partSlack * reading.largest));
    if (whole.count >= shortestFit) {
        const double floor = biasFloor(reading, whole.noise.size) + floatSlack * whole.signal;
        worst = std::max(
            {worst, ratio(whole.error.slope, singleMargin * whole.noise.slope + floor + slopeSteps * reading.step),
             ratio(whole.error.offset, singleMargin * whole.noise.offset + floor + offsetSteps * reading.step)});
    }
    return worst;
}

Spread pooled(const std::vector<Part>& slices, Spread Part::* which) {
    Spread sum;
    for (const Part& slice : slices) {
        sum.size += (slice.*which).size * (slice.*which).size;
        sum.offset += (slice.*which).offset * (slice.*which).offset;
        sum.slope += (slice.*which).slope * (slice.*which).slope;
    }
    const auto count = double(slices.size());
    return {std::sqrt(sum.size / count), std::sqrt(sum.offset / count), std::sqrt(sum.slope / count)};
}

double axisExcess(const Reading& reading, const std::vector<Part>& slices) {
    const Spread error = pooled(slices, &Part::error);
    const Spread noise = pooled(slices, &Part::noise);
    const bool hasFit = slices.front().count >= shortestFit;
    double worst = 0;
    for (const Part& slice : slices) {
        const double slack =
            partSlack * slice.signal + quietSliceSlack * reading.whole.signal + sliceSteps * reading.step;
        worst = std::max(worst, ratio(slice.error.size, singleMargin * slice.noise.size + slack));
        for (const auto component : {&Spread::offset, &Spread::slope}) {
            // The axis as a whole says better than a few trials of one slice how much of the noise is of this kind.
            const double usual = noise.size > 0 ? slice.noise.size * noise.*component / noise.size : 0;
            const double limit = singleMargin * std::max(slice.noise.*component, usual) + slice.noise.size +
                                 biasFloor(reading, slice.noise.size) + slack;
            worst = std::max(worst, hasFit ? ratio(slice.error.*component, limit) : 0);
        }
    }
    if (hasFit) {
        const double margin = marginFor(slices.size());
        const double floor = biasFloor(reading, noise.size) + floatSlack * reading.whole.signal;
        worst = std::max({worst, ratio(error.offset, margin * noise.offset + floor + offsetSteps * reading.step),
                          ratio(error.slope, margin * noise.slope + floor + offsetSteps * reading.step)});
    }
    return worst;
}

}  // namespace

double allowedError(const Reading& reading) {
    return marginFor(reading.whole.count) * reading.whole.noise.size + floatSlack * reading.whole.signal;
}

double excess(const Reading& reading) {
    if (!reading.isComparable) {
        return std::numeric_limits<double>::infinity();
    }
    double worst = wholeExcess(reading);
    for (const std::vector<Part>& slices : reading.axes) {
        worst = std::max(worst, slices.size() > 1 ? axisExcess(reading, slices) : 0);
    }
    return worst;
}

bool isHopeless(const Reading& reading) {
    if (!reading.isComparable || (reading.trials >= moreTrials && excess(reading) > hopelessExcess)) {
        return true;
    }
    // A quantiser's noise shows in every trial. That of floats may lie in a tie that flips only in some.
    return reading.isQuantized &&
           ((reading.trials >= fewestTrials && reading.whole.error.size > hopelessExcess * allowedError(reading)) ||
            (reading.trials >= fewTrials && excess(reading) > hopelessExcess * hopelessExcess));
}

bool isUntested(const Reading& reading) {
    const Part& whole = reading.whole;
    // One step either way is all that a quantised result can show.
    return whole.count >= shortestFit && whole.error.size > untestedError * whole.signal + reading.step;
}

bool isBiasCorrection(const Offsets& offsets) {
    const bool hasPattern = offsets.channels >= fewestChannels;
    if (((hasPattern || offsets.biasShare > lostBiasShare) && offsets.biasCosine > lostBiasCosine) ||
        offsets.size > largestCorrection * offsets.inherited) {
        return false;
    }
    return offsets.size <= largestCorrection * offsets.rounding || !hasPattern ||
           offsets.concentration <= concentratedOffsets;
}

bool isSevere(const Clipping& clipping) {
    return clipping.share > clippedShare && clipping.loss > clippedLoss;
}

bool isGross(const Clipping& clipping) {
    return isSevere(clipping) && isCostly(0, clipping);
}

bool isCostly(double effect, const Clipping& felt) {
    return effect > clippingEffect || felt.loss > grossLoss || (felt.share > grossShare && felt.loss > clippedLoss);
}

}  // namespace graphstep::diff::policy

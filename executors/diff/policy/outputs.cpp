#include "executors/diff/policy/outputs.h"

#include <algorithm>
#include <cmath>

#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff::policy {
namespace {

bool isMaterial(double error, const Reading& reading) {
    return error > materialError * std::min(1.0, reading.largest);
}

bool isJudged(const Part& slice, const Reading& reading) {
    return slice.count >= shortestSlice && double(slice.zeros) <= sparseSlice * double(slice.count) &&
           isMaterial(slice.worst, reading);
}

bool isFlattened(const Part& slice) {
    return slice.count >= longSlice && slice.otherVariation < flattenedSlice * slice.variation;
}

/// Most classes have a probability near zero, whose relative error means nothing.
bool isClassAxis(const OutputEvidence& output, std::size_t axis) {
    return output.choices && output.choices->areProbabilities && output.choices->axis == axis &&
           output.choices->classes > 2;
}

std::optional<Ruin> ruinedAlong(const OutputEvidence& output, std::size_t axis) {
    const std::vector<Part>& slices = output.reading.axes[axis];
    Ruin ruin{Ruin::Kind::Slices, axis};
    bool isAnyFlattened = false;
    for (std::size_t i = 0; i < slices.size(); ++i) {
        const Part& slice = slices[i];
        const double limit = slice.count < shortSlice ? shortSliceDrift : sliceDrift;
        if (isJudged(slice, output.reading) && (isFlattened(slice) || slice.error.size > limit * slice.signal)) {
            ruin.slices.push_back(std::int64_t(i));
            isAnyFlattened |= isFlattened(slice);
        }
    }
    const bool areMany = double(ruin.slices.size()) >= ruinedSlices * double(slices.size());
    return slices.size() > 1 && (isAnyFlattened || (areMany && !isClassAxis(output, axis))) ? std::optional(ruin)
                                                                                            : std::nullopt;
}

bool losesChoices(const OutputEvidence& output) {
    if (!output.choices || output.centredError <= flippingError) {
        return false;
    }
    const Choices& choices = *output.choices;
    return (choices.agreement <= leastAgreement && choices.divergence > flippingDivergence) ||
           (choices.classes >= vocabulary && choices.divergence > ruinousDivergence);
}

double unequalShare(const Difference& difference) {
    return difference.sizesDiffer ? 1
                                  : double(difference.unequal) / double(std::max<std::int64_t>(difference.count, 1));
}

}  // namespace

double driftLimit(Coarseness coarseness) {
    return coarseness == Coarseness::Wide ? wideDrift : coarseness == Coarseness::Half ? halfDrift : quantizedDrift;
}

std::optional<Ruin> ruinOf(const OutputEvidence& output, bool hasElementTolerance) {
    const auto ruinedIf = [](bool holds, Ruin::Kind kind) { return holds ? std::optional(Ruin{kind}) : std::nullopt; };
    const Difference& difference = output.difference;
    if (hasElementTolerance) {
        return ruinedIf(!std::isfinite(difference.relative) || difference.outside > 0, Ruin::Kind::Tolerance);
    }
    if (output.isDiscrete) {
        return ruinedIf(!output.isExplainedByTies && unequalShare(difference) > 1 - leastEqualShare,
                        Ruin::Kind::Discrete);
    }
    if (!std::isfinite(difference.relative) ||
        (output.coarseness == Coarseness::Wide && difference.relative > wideDrift)) {
        return Ruin{Ruin::Kind::Whole};
    }
    if (!isMaterial(difference.worst, output.reading)) {
        return std::nullopt;
    }
    if (losesChoices(output)) {
        return Ruin{Ruin::Kind::Choices};
    }
    const double limit = output.choices && output.choices->areProbabilities
                             ? probabilityDrift
                             : std::max(halfDrift, driftLimit(output.coarseness));
    if (difference.relative > limit || output.centredError > std::max(limit, quantizedDrift)) {
        return Ruin{difference.relative > limit ? Ruin::Kind::Whole : Ruin::Kind::Centred};
    }
    for (std::size_t axis = 0; axis < output.reading.axes.size(); ++axis) {
        if (std::optional<Ruin> ruin = ruinedAlong(output, axis)) {
            return ruin;
        }
    }
    return std::nullopt;
}

double damageOf(const OutputEvidence& output) {
    if (output.isDiscrete) {
        return output.isExplainedByTies ? 0 : unequalShare(output.difference);
    }
    double damage = std::max(output.difference.relative, output.centredError);
    for (std::size_t axis = 0; axis < output.reading.axes.size(); ++axis) {
        const std::vector<Part>& slices = output.reading.axes[axis];
        double sum = 0;
        for (const Part& slice : slices) {
            const double error = isJudged(slice, output.reading) ? std::min(1.0, slice.error.size / slice.signal) : 0;
            sum += error * error;
        }
        damage = std::max(damage, isClassAxis(output, axis) ? 0 : std::sqrt(sum / double(slices.size())));
    }
    return std::min(damage, 1.0);
}

bool comesFirst(double earlierDamage, double laterDamage) {
    return earlierDamage >= laterDamage || earlierDamage > quantizedDrift;
}

}  // namespace graphstep::diff::policy

#include "executors/repair/score.h"

#include <algorithm>
#include <cmath>

#include "executors/diff/evidence/outputs.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/repair/thresholds.h"

namespace graphstep::repair {
namespace {

using diff::OutputEvidence;
using Kind = RepairTarget::Kind;
namespace limits = diff::policy;

/// For NaN and for a run that fails.
constexpr double hopelessStrain = 1e6;

double square(double x) {
    return x * x;
}

double ruinousDamage(const OutputEvidence& output) {
    return output.choices && output.choices->areProbabilities
               ? limits::probabilityDrift
               : std::max(limits::halfDrift, limits::driftLimit(output.coarseness));
}

/// The square of how far the scores are on the way to losing their choices, which is 1 where the diff says that they
/// may.
double flipping(const OutputEvidence& output) {
    return output.choices ? std::min(square(output.centredError / limits::flippingError),
                                     output.choices->divergence / limits::flippingDivergence)
                          : 0;
}

double strainOf(const OutputEvidence& output, Kind kind) {
    const double relative = output.difference.relative;
    const double damage = limits::damageOf(output);
    if (output.isDiscrete) {
        return damage;
    }
    if (!std::isfinite(relative)) {
        return hopelessStrain;
    }
    if (kind == Kind::Cosine || kind == Kind::Decibels) {
        return std::min(square(relative), hopelessStrain);
    }
    // Divergence foretells lost choices far better than a count of them on a few samples does.
    const double whole = square(damage / ruinousDamage(output));
    return kind == Kind::Top1 && output.choices
               ? std::max(output.choices->divergence / limits::flippingDivergence, whole / 100)
               : std::max(whole, flipping(output));
}

double leastAgreement(const OutputEvidence& output, double wanted, bool hasMargin) {
    const double rows = double(output.difference.count) / double(output.choices ? output.choices->classes : 1);
    const double margin = hasMargin ? policy::agreementDeviations * std::sqrt(wanted * (1 - wanted) / rows) : 0;
    return std::min(1.0, wanted + margin);
}

bool isSound(const OutputEvidence& output, double damage, bool hasMargin) {
    const double margin = hasMargin ? policy::searchedErrorShare : 1;
    const double share = policy::soundShare * margin;
    if (output.isDiscrete ||
        output.difference.worst <= limits::materialError * std::min(1.0, output.difference.largest) * share) {
        return true;
    }
    const std::optional<diff::Choices>& choices = output.choices;
    const bool keepsChoices =
        flipping(output) <= square(policy::tiedShare * margin) ||
        (choices->agreement >= leastAgreement(output, policy::soundAgreement, hasMargin) &&
         (choices->classes < limits::vocabulary || choices->divergence <= policy::soundDivergence));
    return keepsChoices && damage <= share * ruinousDamage(output);
}

}  // namespace

void Score::count(std::size_t sample, double strain) {
    ++samples_;
    strains_ += strain;
    if (strain > worstStrain_) {
        worstStrain_ = strain;
        worstSample_ = sample;
    }
}

void Score::add(std::size_t sample, const std::vector<OutputEvidence>& outputs) {
    outputs_.resize(outputs.size());
    double strain = 0;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        outputs_[i].pool.add(outputs[i], false);
        outputs_[i].damageSquares += square(limits::damageOf(outputs[i]));
        strain += strainOf(outputs[i], target_.kind);
    }
    count(sample, strain);
}

void Score::addFailure(std::size_t sample, const std::string& message) {
    failure_ = failure_.empty() ? message : failure_;
    count(sample, hopelessStrain);
}

std::optional<std::size_t> Score::firstMiss(bool hasMargin) const {
    const double share = hasMargin ? policy::searchedErrorShare : 1;
    const auto meets = [&](const Output& output) {
        const OutputEvidence pooled = output.pool.pooled();
        const OutputComparison figures = diff::figuresOf(pooled);
        const bool isRuined = limits::ruinOf(output.pool.decisive(), false).has_value();
        if (!pooled.isDiscrete && !std::isfinite(figures.relativeError)) {
            return false;
        }
        if (target_.kind == Kind::Top1 && figures.top1Agreement) {
            return *figures.top1Agreement >= leastAgreement(pooled, target_.least, hasMargin);
        }
        if (target_.kind == Kind::Top1 && pooled.picksScores && !pooled.isExplainedByTies) {
            return 1 - limits::damageOf(pooled) >= target_.least;
        }
        if (target_.kind == Kind::Cosine && !pooled.isDiscrete) {
            return figures.relativeError == 0 || 1 - figures.cosine <= (1 - target_.least) * square(share);
        }
        if (target_.kind == Kind::Decibels && !pooled.isDiscrete) {
            return decibels(figures.relativeError / share) >= target_.least;
        }
        return !isRuined && isSound(pooled, std::sqrt(output.damageSquares / double(samples_)), hasMargin);
    };
    if (!failure_.empty()) {
        return 0;
    }
    const auto missed = std::ranges::find_if_not(outputs_, meets);
    return missed != outputs_.end() ? std::optional<std::size_t>(missed - outputs_.begin()) : std::nullopt;
}

double Score::damage() const {
    double squares = 0;
    std::ranges::for_each(outputs_, [&](const Output& output) { squares = std::max(squares, output.damageSquares); });
    return failure_.empty() ? std::sqrt(squares / double(samples_)) : 1;
}

OutputComparison Score::figures(std::size_t output) const {
    OutputComparison figures = failure_.empty() ? diff::figuresOf(outputs_[output].pool.pooled())
                                                : OutputComparison{.relativeError = INFINITY};
    // What is left of them would be of the finite samples alone.
    if (!std::isfinite(figures.relativeError)) {
        figures = {.relativeError = INFINITY, .maxAbsError = INFINITY, .cosine = NAN};
    }
    return figures;
}

}  // namespace graphstep::repair

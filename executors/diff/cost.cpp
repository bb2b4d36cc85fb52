#include "executors/diff/cost.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/outputs.h"
#include "executors/diff/evidence/site_effects.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/regions.h"
#include "executors/diff/policy/thresholds.h"
#include "executors/kernels/elementwise.h"

namespace graphstep::diff {
namespace {

// The elements that the experiments may touch. A ruined output is worth more of them.
constexpr double workForMatch = 3e8;
constexpr double workForRuin = 4e9;
constexpr double mostRuns = 200;

/// The paired scores among which an integer output chooses.
ValueId scoresBehind(const Alignment& alignment, ValueId id) {
    const Pass& a = alignment.a();
    for (const Node* node = a.producer(id); node != nullptr; node = a.producer(node->input(0))) {
        const OperatorTraits traits = traitsOf(*node);
        if (traits.family == Family::ArgMax || traits.family == Family::ArgMin || traits.family == Family::TopK ||
            traits.isComparison) {
            const ValueId scores = node->input(0);
            const bool isReal = isFloat(a.dtype(scores)) || a.isCode(scores);
            return isReal && alignment.linkOfA(scores) != nullptr ? scores : noValue;
        }
        if (!isPlumbing(*node)) {
            break;
        }
    }
    return noValue;
}

/// A dump need not hold the outputs. Then the last of its tensors stand for them.
std::vector<ValueId> lastPaired(const Alignment& alignment, const Judgement& judgement) {
    std::set<ValueId> last;
    std::ranges::for_each(judgement, [&](const auto& entry) { last.insert(entry.first); });
    for (const auto& [id, judged] : judgement) {
        std::ranges::for_each(alignment.regionA(id).frontier, [&](ValueId before) { last.erase(before); });
    }
    std::erase_if(last, [&](ValueId id) { return alignment.a().producer(id) == nullptr || alignment.a().masks[id]; });
    return {last.begin(), last.end()};
}

/// What is cut off before a function that saturates is no loss to its result.
Clipping feltAt(const Link& site, const Loss& loss) {
    Clipping felt = loss.clipping.value_or(Clipping());
    const Statistics error = *statistics(loss.error);
    felt.loss =
        std::min({felt.loss, site.local->relative, std::hypot(error.mean, error.deviation) / site.local->signal});
    return felt;
}

bool isSuspect(const Loss& loss) {
    return loss.kind == Loss::Kind::SaturatedBias || (loss.clipping && policy::isSevere(*loss.clipping));
}

class Scale {
public:
    Scale(const Alignment& alignment, const Judgement& judgement, const Brief& brief, Findings& findings)
        : alignment_(alignment),
          a_(alignment.a()),
          judgement_(judgement),
          brief_(brief),
          findings_(findings),
          isRuined_(brief.isOfRuinedSet) {}

    void addOutput(ValueId id, bool isListed) {
        const Link& link = *alignment_.linkOfA(id);
        const Judged& judged = judgement_.at(id);
        const OutputGauge gauge = OutputGauge::of(a_, id);
        OutputEvidence output = gauge(a_.value(id), alignment_.linedUp(link), brief_.tolerance);
        output.name = a_.label(id);
        output.coarseness = judged.history.precision.coarseness();
        const ValueId scores = output.isDiscrete ? scoresBehind(alignment_, id) : noValue;
        output.picksScores = scores != noValue;
        output.isExplainedByTies =
            output.picksScores || (judged.assessment.flipsAtTies && output.difference.count < policy::shortestSlice);
        if (isListed) {
            findings_.report.outputs.push_back(figuresOf(output));
            findings_.report.outputs.back().b = alignment_.b().label(link.b);
        }
        if (!output.isExplainedByTies) {
            outputs_.push_back(id);
        }
        isRuined_ |= policy::ruinOf(output, brief_.tolerance.has_value()).has_value();
        findings_.evidence.outputs.push_back(std::move(output));
        findings_.outputPairs.push_back(judged.pair);
        findings_.gauges.push_back(gauge);
        if (scores != noValue && std::ranges::count(outputs_, scores) == 0 && judgement_.contains(scores)) {
            addOutput(scores, false);
        }
    }

    void weighSites() {
        std::vector<const Link*> sites = alignment_.links();
        std::erase_if(sites, [&](const Link* link) {
            const auto judged = judgement_.find(link->a);
            return judged == judgement_.end() || !link->local ||
                   !(isFloat(a_.dtype(link->a)) || (a_.isCode(link->a) && judged->second.assessment.clips)) ||
                   link->local->relative == 0 || !std::isfinite(link->local->relative) ||
                   judged->second.assessment.standing == Assessment::Standing::Wrong ||
                   (judged->second.assessment.precision.isWide() && !judged->second.assessment.isBiasCorrected &&
                    !isRuined_);
        });
        if (sites.empty() || outputs_.empty()) {
            return;
        }
        SiteEffects effects(alignment_, outputs_, [this](const Values& values) { return damageOf(values); });
        // In a ruined model, values leave their ranges because of the damage before them.
        std::vector<const Link*> suspects = sites;
        if (isRuined_ && findings_.report.culprits.empty()) {
            std::erase_if(suspects, [&](const Link* link) { return isFloat(a_.dtype(link->a)); });
        }
        blameClipping(suspects, effects);
        std::erase_if(sites, [&](const Link* link) { return !isFloat(a_.dtype(link->a)); });
        if (sites.empty() || !findings_.report.culprits.empty()) {
            return;  // What rounding costs a model that is wrong anyway is of no use.
        }
        const double runs = (isRuined_ ? workForRuin : workForMatch) / effects.workOfRun();
        const std::vector<SiteEffects::Effect> costs = effects.rank(sites, int(std::min(runs, mostRuns)));
        DiffReport& report = findings_.report;
        std::size_t costliest = sites.size();
        for (std::size_t i = 0; i < sites.size(); ++i) {
            report.precisionRanking.push_back(judgement_.at(sites[i]->a).pair);
            report.pairs[report.precisionRanking.back()].effect = costs[i].damage;
            if (costs[i].isMeasured &&
                (costliest == sites.size() || !policy::comesFirst(costs[costliest].damage, costs[i].damage))) {
                costliest = i;
            }
        }
        const std::size_t first = report.precisionRanking[costliest];
        std::ranges::stable_sort(report.precisionRanking, std::greater(), [&](std::size_t pair) {
            return std::pair(pair == first, *report.pairs[pair].effect);
        });
        if (isRuined_) {
            const Culprit culprit = blameLoss(*sites[costliest], effects);
            if (culprit.cause == Cause::Fault && !findings_.evidence.hasMadeUpInputs && !brief_.isOfSet) {
                report.pairs[first].status = PairStatus::Culprit;
                report.culprits.push_back(culprit);
            } else {
                findings_.costliestSite = culprit;
                findings_.costliestSite->cause = Cause::Precision;
            }
        }
    }

private:
    [[nodiscard]] double damageOf(const Values& values) const {
        double worst = 0;
        for (std::size_t i = 0; i < outputs_.size(); ++i) {
            worst =
                std::max(worst, policy::damageOf(OutputGauge::of(a_, outputs_[i])(a_.value(outputs_[i]), values[i])));
        }
        return worst;
    }

    /// A constant of A's region that is too small for float16, where B's has a zero of that type.
    [[nodiscard]] std::optional<Reason> lostConstant(const Link& site) const {
        const Pass& b = alignment_.b();
        const Region regionB = alignment_.regionB(site.b);
        const auto numberIn = [](const Value& value) {
            return isNumeric(value) && value.tensor().size() == 1 ? toScalar<double>(value.tensor()) : std::nan("");
        };
        const bool hasZero = std::ranges::any_of(
            b.weightsOf(regionB), [&](ValueId id) { return b.dtype(id) == DType::F16 && numberIn(b.value(id)) == 0; });
        for (const ValueId id : alignment_.regionA(site.a).stored) {
            if (const double own = numberIn(a_.value(id));
                hasZero && own != 0 && numberIn(Tensor::filled(DType::F16, {}, own)) == 0) {
                return Reason{Reason::Kind::ConstantLostInHalf, a_.label(id), valuesText(a_.value(id).tensor()), "0"};
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] Culprit culpritOf(const Link& site, const Loss& loss, bool clips) const {
        const auto span = [](double lowest, double highest) { return text("[{:.4g}, {:.4g}]", lowest, highest); };
        Reason reason{.kind = Reason::Kind::Rounds, .detail = judgement_.at(site.a).assessment.precision.label()};
        if (loss.kind == Loss::Kind::SaturatedBias) {
            reason = {.kind = Reason::Kind::SaturatedBias,
                      .subject = loss.tensor,
                      .detail = counted(loss.channels, "channel")};
        } else if (const std::optional<Reason> lost = lostConstant(site); lost && !loss.clipping) {
            reason = *lost;
        } else if (const std::optional<Clipping>& clipping = loss.clipping) {
            const std::string values = span(clipping->smallestValue, clipping->largestValue);
            reason = clips ? Reason{Reason::Kind::Clips, loss.tensor, values, span(clipping->lowest, clipping->highest),
                                    percentText(clipping->share)}
                           : Reason{Reason::Kind::CoarseStep, loss.tensor, text("{:.3g}", loss.usualSize),
                                    text("{:.3g}", loss.step), values};
        }
        const Nodes nodes = loss.kind != Loss::Kind::Inside || loss.clipping ? loss.nodes : working(loss.nodes);
        const Nodes own = working(a_.nodesOf(alignment_.regionA(site.a)));
        return {judgement_.at(site.a).pair, namesOf(own),
                nodes.empty() ? std::vector{alignment_.b().label(site.b)} : namesOf(nodes),
                wording(reason, brief_.sides)};
    }

    /// What turns A's codes into B's wherever there is an error.
    [[nodiscard]] Tensor inCodes(const Link& site, const Tensor& error) const {
        const Tensor zero = Tensor::scalar(0.0F);
        const Tensor gap = kernels::subtract(convert(alignment_.linedUp(site).tensor(), DType::F32),
                                             convert(a_.value(site.a).tensor(), DType::F32));
        return kernels::select(kernels::compare(kernels::Comparison::NotEqual, error, zero), gap, zero);
    }

    void blameClipping(const std::vector<const Link*>& sites, const SiteEffects& effects) const {
        DiffReport& report = findings_.report;
        for (const Link* site : sites) {
            const Judged& judged = judgement_.at(site->a);
            // After a fault, values leave the ranges that were measured without it.
            if (!judged.assessment.clips || judged.history.hasFault || brief_.tolerance) {
                continue;
            }
            for (const Loss& loss : RegionTest(alignment_, *site).losses()) {
                const bool isCode = !isFloat(a_.dtype(site->a));
                if (isCode ? loss.kind != Loss::Kind::SaturatedBias : !isSuspect(loss)) {
                    continue;
                }
                const Culprit culprit = culpritOf(*site, loss, true);
                if (const double effect =
                        effects.effectOf({{site->a, isCode ? inCodes(*site, loss.error) : loss.error}});
                    !policy::isCostly(effect, feltAt(*site, loss))) {
                    if (loss.kind == Loss::Kind::SaturatedBias) {
                        report.notes.push_back(text("at {}, {}; it changes the outputs by {}", culprit.b.front(),
                                                    culprit.reason, percentText(effect)));
                    }
                    continue;
                }
                if (findings_.evidence.hasMadeUpInputs && loss.clipping) {
                    report.notes.push_back("on these generated inputs, " + culprit.reason);
                    return;
                }
                if (brief_.isOfSet && report.culprits.empty()) {
                    findings_.clipping = culprit;
                    return;
                }
                report.pairs[judged.pair].status = PairStatus::Culprit;
                const auto later = std::ranges::find_if(
                    report.culprits, [&](const Culprit& other) { return other.pair && *other.pair > judged.pair; });
                report.culprits.insert(later, culprit);
                return;
            }
        }
    }

    [[nodiscard]] Culprit blameLoss(const Link& site, const SiteEffects& effects) const {
        const std::vector<Loss> losses = RegionTest(alignment_, site).losses();
        std::vector<double> costs;
        std::ranges::transform(losses, std::back_inserter(costs),
                               [&](const Loss& loss) { return effects.effectOf({{site.a, loss.error}}); });
        const Loss worst = losses.empty() ? Loss() : losses[std::ranges::max_element(costs) - costs.begin()];
        const bool clips = worst.clipping && worst.clipping->loss > policy::clippedLoss;
        Culprit culprit = culpritOf(site, worst, clips);
        culprit.cause = isSuspect(worst) ? Cause::Fault : Cause::Precision;
        return culprit;
    }

    const Alignment& alignment_;
    const Pass& a_;
    const Judgement& judgement_;
    const Brief& brief_;
    Findings& findings_;
    std::vector<ValueId> outputs_;  ///< Those on which an effect is measured.
    bool isRuined_;
};

}  // namespace

void weighCost(const Alignment& alignment, const Judgement& judgement, std::vector<ValueId> outputs, const Brief& brief,
               Findings& findings) {
    Scale scale(alignment, judgement, brief, findings);
    const bool isDump = alignment.b().origin == Origin::Dump;
    findings.evidence.lacksOutputs = outputs.empty() && !isDump;
    std::ranges::for_each(outputs, [&](ValueId id) { scale.addOutput(id, true); });
    if (isDump) {
        for (const ValueId id : lastPaired(alignment, judgement)) {
            if (std::ranges::count(outputs, id) == 0) {
                scale.addOutput(id, false);
            }
        }
    }
    if (brief.ranksSites && findings.evidence.obstacle.empty() && !findings.evidence.isRandom) {
        scale.weighSites();
    }
}

}  // namespace graphstep::diff

#include "executors/diff/judge.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/cost.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/interface.h"
#include "executors/diff/policy/outputs.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

using Standing = Assessment::Standing;

PairSide sideOf(const Pass& pass, ValueId id, const Region& region) {
    const ValueInfo& info = pass.graph->value(id);
    const std::shared_ptr<const ValueSummary> summary = pass.summary(id);
    return {pass.graph,          id,
            pass.label(id),      summary ? describe(*summary) : describe(info.type()),
            pass.frames,         pass.recording->step(info, pass.frames),
            pass.nodesOf(region)};
}

UnreachedRows rowsOf(const WeightPair& weight) {
    constexpr std::size_t mostRows = 8;
    UnreachedRows found{weight.own.rank() > 0 ? weight.own.dim(0) : 1};
    const std::int64_t width = weight.own.byteSize() / found.extent;
    for (std::int64_t row = 0; row < found.extent && found.rows.size() < mostRows; ++row) {
        if (!std::ranges::equal(std::span(weight.own.bytes() + row * width, width),
                                std::span(weight.withStrays->bytes() + row * width, width))) {
            found.rows.push_back(row);
        }
    }
    return found;
}

bool isOutside(const Difference& difference) {
    return !std::isfinite(difference.relative) || difference.outside > 0;
}

}  // namespace

void compareRuns(const Pass& a, const Pass& b, const ValuePairs& inputs, const Brief& brief, Findings& findings) {
    Alignment alignment(a, b, brief.tolerance, brief.memory.scratch());
    for (const auto& [idA, idB] : inputs) {
        alignment.link(idA, idB, MatchedBy::Input);
    }
    const Interface interface(alignment, brief, findings);
    linkMapped(alignment, brief.map);
    linkByName(alignment);
    const std::vector<bool> matters =
        brief.outputs.empty() ? std::vector<bool>() : ancestorsOf(*a.graph, brief.outputs);
    Judge judge(brief, findings);
    const Judgement judgement = judge.judge(alignment, {}, matters);
    judge.orderCulprits();
    interface.blameShapes(judgement);
    weighCost(alignment, judgement, interface.outputs(), brief, findings);
}

Judge::Judge(const Brief& brief, Findings& findings) : brief_(brief), findings_(findings) {
    for (const Culprit& culprit : findings.report.culprits) {
        blamedInA_.insert(culprit.a);
        blamedInB_.insert(culprit.b);
    }
}

Judgement Judge::judge(Alignment& alignment, const History& before, const std::vector<bool>& matters) {
    Assessor assess(alignment);
    const bool comparesWeights = !brief_.tolerance && listsMatches_;
    const auto isExplained = [&](const Link& link) {
        const Standing standing = assess(link).standing;
        return standing != Standing::Wrong && standing != Standing::CannotRun;
    };
    alignment.solve(isExplained, [&](const Link& link) {
        if (comparesWeights) {
            assess.previewWeights(link);
        }
    });
    const Pass& a = alignment.a();
    if (a.frames.empty()) {
        outputs_ = {a.graph->outputs.begin(), a.graph->outputs.end()};
    }
    Judgement judgement;
    std::map<const Node*, bool> bodyFaults;
    for (const Link* link : alignment.links()) {
        if (!matters.empty() && !matters[link->a]) {
            continue;
        }
        const bool isInput = a.producer(link->a) == nullptr;
        const Case one{alignment, *link, isInput ? Region() : alignment.regionA(link->a),
                       isInput && alignment.b().producer(link->b) == nullptr ? Region() : alignment.regionB(link->b)};
        Judged judged{before, isInput ? Assessment{.tolerance = policy::floatSlack} : assess(*link)};
        judged.history.precision.absorb(judged.assessment.precision);
        const bool standsAlone = isIsolated(one, judgement, judged.history);

        const Nodes nodes = a.nodesOf(one.regionA);
        const auto owner = std::ranges::find_if(nodes, [](const Node* node) { return !node->bodies.empty(); });
        if (owner != nodes.end() && !bodyFaults.contains(*owner)) {
            bodyFaults[*owner] = judgeBodies(one, judged.history);
        }
        const bool bodyHasFault = owner != nodes.end() && bodyFaults[*owner];

        // An input of A can be wrong only as an output that B computes.
        const bool isWrongItself = isInput ? !one.regionB.nodes.empty() && link->total.relative > policy::floatSlack
                                           : standsAlone && !bodyHasFault && isWrong(*link, judged.assessment);
        const std::optional<WeightPair> unreached =
            !isInput && comparesWeights && judged.assessment.standing == Standing::Sound
                ? assess.unreachedWeight(*link, one.regionA, one.regionB)
                : std::nullopt;
        noteUntested(one, judged);
        judged.history.hasFault |= isWrongItself || bodyHasFault || unreached;
        const PairStatus status = isWrongItself || unreached  ? PairStatus::Culprit
                                  : hasDrifted(*link, judged) ? PairStatus::Inherited
                                                              : PairStatus::Match;
        judged.hasDeparted = judged.history.hasFault && status != PairStatus::Match;
        faults_ += status == PairStatus::Culprit ? 1 : 0;
        judged.pair = findings_.report.pairs.size();
        judgement[link->a] = judged;

        // A body's inputs are the outer graph's values over again.
        const bool isNewFault = status == PairStatus::Culprit && blamed_.insert(&a.graph->value(link->a)).second;
        if (isNewFault || (listsMatches_ && (!isInput || a.frames.empty()))) {
            addPair(one, judged, status);
        }
        if (isNewFault) {
            if (unreached && findings_.report.culprits.empty()) {
                findings_.unreached = rowsOf(*unreached);
            }
            const Diagnosis diagnosis(alignment, *link, judged.assessment.tolerance, brief_.sides);
            addCulprit(one, unreached ? diagnosis.blameUnreached(*unreached) : diagnosis.conclude());
        }
    }
    return judgement;
}

void Judge::orderCulprits() {
    std::ranges::stable_sort(findings_.report.culprits, {},
                             [&](const Culprit& culprit) { return culprit.pair ? stepsInB_[*culprit.pair] : 0; });
}

/// The local error is the region's own only if it was fed all that is wrong before it.
bool Judge::isIsolated(const Case& one, const Judgement& judgement, History& history) const {
    const bool readsUnpaired = one.regionA.readsUnpairedInput || one.regionB.readsUnpairedInput;
    bool isFedAll = !readsUnpaired || (!history.hasFault && blamed_.empty());
    std::map<const Link*, int> readers;
    std::ranges::for_each(one.regionA.frontier, [&](ValueId id) { ++readers[one.alignment.linkOfA(id)]; });
    std::ranges::for_each(one.regionB.frontier, [&](ValueId id) { ++readers[one.alignment.linkOfB(id)]; });
    for (const auto& [source, sides] : readers) {
        if (const auto found = judgement.find(source->a); found != judgement.end()) {
            history.hasFault |= found->second.history.hasFault;
            history.precision.absorb(found->second.history.precision);
            isFedAll &= !found->second.hasDeparted || (sides == 2 && source->total.nonFinite == 0);
        }
    }
    return isFedAll;
}

bool Judge::isWrong(const Link& link, const Assessment& assessment) const {
    if (!link.local || assessment.standing == Standing::Random) {
        return false;
    }
    if (brief_.tolerance) {
        return isOutside(*link.local) && isOutside(link.total);
    }
    return assessment.standing == Standing::Wrong &&
           link.total.relative >= policy::leastPersistence * std::min(link.local->relative, 1.0);
}

bool Judge::hasDrifted(const Link& link, const Judged& judged) const {
    if (brief_.tolerance) {
        return isOutside(link.total);
    }
    const double tolerance = judged.assessment.tolerance;
    const double drift = policy::driftLimit(judged.history.precision.coarseness());
    return link.total.relative > (judged.history.hasFault ? tolerance : std::max(tolerance, drift));
}

void Judge::noteUntested(const Case& one, Judged& judged) {
    const Pass& a = one.alignment.a();
    const Standing standing = judged.assessment.standing;
    const std::string where = regionName(sideOf(a, one.link.a, one.regionA));
    const bool isNew = !noted_.contains(&a.graph->value(one.link.a));
    const auto note = [&](std::vector<std::string>& list, std::string sentence) {
        if (isNew) {
            noted_.insert(&a.graph->value(one.link.a));
            list.push_back(std::move(sentence));
        }
    };
    if (standing == Standing::Random) {
        findings_.evidence.isRandom = judged.history.hasFault = true;
        note(findings_.evidence.untested, text("{} draws random numbers, which differ from one run to another", where));
    } else if (standing == Standing::Noisy && !brief_.tolerance) {
        note(findings_.evidence.untested,
             text("at {} rounding alone moves the result as much as its size, so nothing is tested there", where));
    } else if (standing == Standing::CannotRun && !judged.history.hasFault && one.link.total.relative > 0) {
        note(findings_.evidence.untested,
             text("{} cannot run on the values of {}, so nothing is tested there", where, brief_.sides.other));
    } else if (one.alignment.cutShort().contains(one.link.a)) {
        note(
            findings_.report.notes,
            text("the search for pairs before '{}' was cut short, so the blame there may be wider than the fault; name "
                 "closer pairs with --map",
                 a.label(one.link.a)));
    }
}

void Judge::addPair(const Case& one, const Judged& judged, PairStatus status) {
    const Pass& a = one.alignment.a();
    const Link& link = one.link;
    const bool isInput = one.regionA.nodes.empty();
    const bool isOutput = a.frames.empty() && outputs_.contains(link.a);
    std::vector<std::string> how{link.lineUp.describe(), judged.assessment.isBiasCorrected ? "bias corrected" : ""};
    std::erase(how, "");
    findings_.report.pairs.push_back(
        {sideOf(a, link.a, one.regionA), sideOf(one.alignment.b(), link.b, one.regionB), link.how, status, link.total,
         !isInput                    ? link.local
         : one.regionB.nodes.empty() ? Difference()
                                     : link.total,
         judged.assessment.tolerance, judged.assessment.precision.label(), isOutput, join(how, ", ")});
    findings_.lineUps.push_back(link.lineUp);
    findings_.evidence.hasCompared |= !isInput || isOutput;
}

void Judge::addCulprit(const Case& one, Culprit culprit) {
    const Pass& b = one.alignment.b();
    DiffReport& report = findings_.report;
    culprit.pair = report.pairs.size() - 1;
    stepsInB_[*culprit.pair] = b.hasOwnGraph() ? b.recording->stepsTaken(b.graph->value(one.link.b), b.frames) : 0;
    for (const ValueId id : b.weightsOf(one.regionB)) {
        if (std::ranges::count(report.b.synthetic, b.label(id)) > 0) {
            culprit.reason = wording({Reason::Kind::GeneratedWeight, b.label(id)}, brief_.sides);
            findings_.evidence.firstReadsGeneratedWeight |= report.culprits.empty();
        }
    }
    // The other outputs of a node that is already blamed add nothing.
    if (!blamedInB_.contains(culprit.b) && (b.hasOwnGraph() || !blamedInA_.contains(culprit.a))) {
        blamedInA_.insert(culprit.a);
        blamedInB_.insert(culprit.b);
        report.culprits.push_back(std::move(culprit));
    }
}

}  // namespace graphstep::diff

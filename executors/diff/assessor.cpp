#include "executors/diff/assessor.h"

#include <algorithm>
#include <cmath>

#include "core/graph/traits.h"
#include "executors/diff/policy/regions.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

using Standing = Assessment::Standing;

/// The reading with the fewest trials that clears a region, or else the last.
Reading bestReading(RegionTest& test) {
    Reading reading = test.read(0);
    for (const int trials : {policy::fewestTrials, policy::fewTrials, policy::moreTrials, policy::mostTrials}) {
        if (policy::excess(reading) <= 1 || policy::isHopeless(reading)) {
            break;
        }
        reading = test.read(trials);
    }
    return reading;
}

bool passes(RegionTest&& test) {
    return test.canRun() && policy::excess(bestReading(test)) <= 1;
}

std::set<Family> familiesOf(const Pass& pass, const Region& region) {
    std::set<Family> families;
    for (const NodeId id : region.nodes) {
        if (const Node& node = pass.graph->nodes[id]; !isPlumbing(node) && !onlyRounds(node)) {
            families.insert(familyOf(node));
        }
    }
    return families;
}

bool isInexact(const Link& link) {
    return link.local && link.local->relative > policy::plainRounding;
}

}  // namespace

const Assessment& Assessor::operator()(const Link& link) {
    const double error = link.local ? link.local->relative : -1;
    Entry& entry = known_[link.a];
    if (entry.b != link.b || entry.error != error) {
        entry = {link.b, error, assess(link)};
    }
    return entry.assessment;
}

Assessment Assessor::assess(const Link& link) const {
    const Pass& a = alignment_.a();
    const Region regionA = alignment_.regionA(link.a);
    const DType type = a.dtype(link.a);
    const bool isDiscrete = !isFloat(type) && !isComplex(type) && !a.isCode(link.a);
    Assessment result{.precision = precisionOf(alignment_, link, regionA, alignment_.regionB(link.b)),
                      .tolerance = isDiscrete ? 0 : policy::floatSlack};
    if (!link.local) {
        result.standing = Standing::CannotRun;
        return result;
    }
    if (link.local->relative == 0 ||
        (!isDiscrete && !isInexact(link) && link.local->worstRelative <= policy::partSlack)) {
        return result;
    }
    if (std::ranges::any_of(a.nodesOf(regionA), [](const Node* node) { return drawsRandomNumbers(*node); })) {
        result.standing = Standing::Random;
        return result;
    }

    RegionTest test(alignment_, link);
    if (isDiscrete) {
        result.flipsAtTies = test.differsOnlyAtTies(policy::mostTrials);
        result.standing = result.flipsAtTies ? Standing::Sound : Standing::Wrong;
        return result;
    }
    // More trials cannot clear a corrected bias, and a model that has one has many.
    result.isBiasCorrected = policy::excess(test.read(0)) > 1 && policy::excess(test.read(policy::fewestTrials)) > 1 &&
                             isBiasCorrected(test);
    const Reading reading = result.isBiasCorrected ? test.readWithoutOffsets() : bestReading(test);
    if (reading.isComparable && link.local->signal > 0) {
        const double leftOut = std::max(0.0, link.local->error - reading.whole.error.size);
        result.tolerance = std::max(result.tolerance, (policy::allowedError(reading) + leftOut) / link.local->signal);
    }
    if (policy::excess(reading) <= 1) {
        result.standing = policy::isUntested(reading) ? Standing::Noisy : Standing::Sound;
    } else if (!passesOnAppeal(link, test, result)) {
        result.standing = Standing::Wrong;
    }
    // Coarse weights allow so much noise that a wrong scale fits in it, but the weights themselves show it.
    if (const Part whole = test.read(0).whole;
        reading.isQuantized &&
        std::hypot(whole.error.slope, whole.error.offset) > policy::wrongWeightScale * whole.signal &&
        hasScaledWeight(alignment_, test.regionA(), test.regionB())) {
        result.standing = Standing::Wrong;
    }
    result.clips |= result.standing == Standing::Sound && std::ranges::any_of(test.clippings(), policy::isSevere);
    // No experiment can weigh what is cut off A's integers, so only what no calibration cuts off counts there.
    if (result.clips && !isFloat(type) && std::ranges::any_of(test.clippings(), policy::isGross)) {
        result.standing = Standing::Wrong;
    }
    return result;
}

/// Each of these is something that sound tools do, and that noise alone does not cover.
bool Assessor::passesOnAppeal(const Link& link, RegionTest& test, Assessment& assessment) const {
    if (test.hasInnerQuantizers() && passes(RegionTest(alignment_, link, {.keepsInnerQuantizers = true}))) {
        return true;
    }
    // Equal weights round alike, so that their errors add up and do not average out.
    RegionSetup rounded;
    if (!test.precision().isWide()) {
        for (const WeightPair& pair : pairWeights(alignment_, test.regionA(), test.regionB(), true)) {
            if (pair.isRoundedCopy) {
                rounded.weightsOfB[pair.a] = pair.other;
            }
        }
    }
    if (!rounded.weightsOfB.empty() && passes(RegionTest(alignment_, link, rounded))) {
        return true;
    }

    if (const std::optional<Reading> rest = test.readWithoutSaturatedChannels(); rest && policy::excess(*rest) <= 1) {
        assessment.clips = true;
        return true;
    }
    if (isBiasCorrected(test)) {
        assessment.isBiasCorrected = true;
        return true;
    }
    return std::ranges::any_of(mergers(link), [&](const std::set<ValueId>& merged) {
        return passes(RegionTest(alignment_, link, {.merged = merged}));
    });
}

bool Assessor::isBiasCorrected(RegionTest& test) const {
    double rounding = 0;
    bool followsQuantizer = test.precision().coarseness() == Coarseness::Quantized;
    for (const ValueId id : test.regionA().frontier) {
        const auto before = known_.find(id);
        if (const Link& source = *alignment_.linkOfA(id);
            before != known_.end() && source.local && before->second.assessment.standing == Standing::Sound &&
            before->second.assessment.precision.coarseness() == Coarseness::Quantized) {
            followsQuantizer = true;
            // The error of codes is in their steps, which the region's own noise covers.
            rounding = std::max(rounding, alignment_.a().isCode(id) ? 0 : source.local->error);
        }
    }
    if (!followsQuantizer) {
        return false;
    }
    const Offsets offsets = test.offsets(rounding);
    return policy::isBiasCorrection(offsets) && policy::excess(test.readWithoutOffsets()) <= 1 &&
           !keepsBiases(alignment_, test.regionA(), test.regionB(), offsets) &&
           !hasShiftedQuantizer(alignment_.b(), test.regionB(), noValue);
}

/// A link before the region brings in an error of its own if only one side reads it, or if its values fit no better
/// than rounding lets one tell. Gives ever larger sets of such links.
std::vector<std::set<ValueId>> Assessor::mergers(const Link& link) const {
    constexpr int deepest = 3;
    std::vector<std::set<ValueId>> sets;
    std::set<ValueId> merged;
    bool addsRounding = false;
    for (int depth = 0; depth < deepest; ++depth) {
        const Region regionA = alignment_.regionA(link.a, merged);
        const Region regionB = alignment_.regionB(link.b, merged);
        const bool doOtherWork = familiesOf(alignment_.a(), regionA) != familiesOf(alignment_.b(), regionB);
        std::map<const Link*, int> readers;
        std::ranges::for_each(regionA.frontier, [&](ValueId id) { ++readers[alignment_.linkOfA(id)]; });
        std::ranges::for_each(regionB.frontier, [&](ValueId id) { ++readers[alignment_.linkOfB(id)]; });
        const std::size_t before = merged.size();
        for (const auto& [source, sides] : readers) {
            const Node* ownMaker = alignment_.a().producer(source->a);
            const Node* otherMaker = alignment_.b().producer(source->b);
            const auto known = known_.find(source->a);
            if (ownMaker == nullptr || otherMaker == nullptr || known == known_.end() ||
                known->second.assessment.standing != Standing::Sound) {
                continue;
            }
            const bool isDoubtful = source->isFound() && isInexact(*source) &&
                                    link.local->relative < policy::hiddenMismatch * source->local->relative &&
                                    (familyOf(*ownMaker) != familyOf(*otherMaker) || doOtherWork);
            if (sides == 1 || isDoubtful) {
                merged.insert(source->a);
                addsRounding |= isInexact(*source);
            }
        }
        if (merged.size() > before && addsRounding) {
            sets.push_back(merged);
        }
    }
    return sets;
}

void Assessor::previewWeights(const Link& link) {
    constexpr std::size_t small = 8;
    if (!link.local || isInexact(link) || !alignment_.b().hasOwnGraph()) {
        return;
    }
    const Region regionA =
        alignment_.a().region(link.a, [this](ValueId id) { return alignment_.linkOfA(id) != nullptr; }, small + 1);
    const Region regionB =
        alignment_.b().region(link.b, [this](ValueId id) { return alignment_.linkOfB(id) != nullptr; }, small + 1);
    if (!regionA.stored.empty() && std::max(regionA.nodes.size(), regionB.nodes.size()) <= small &&
        std::ranges::none_of(pairWeights(alignment_, regionA, regionB, false), &WeightPair::strays)) {
        cleared_.emplace(regionA.stored, regionB.nodes, regionB.stored);
    }
}

std::optional<WeightPair> Assessor::unreachedWeight(const Link& link, const Region& regionA,
                                                    const Region& regionB) const {
    if (cleared_.contains({regionA.stored, regionB.nodes, regionB.stored})) {
        return std::nullopt;
    }
    for (WeightPair& pair : pairWeights(alignment_, regionA, regionB, false)) {
        if (!pair.withStrays || double(pair.strays) > policy::mostStrayWeights * double(pair.own.size())) {
            continue;
        }
        // Sound tools move weights far, too. If the inputs reached them, the region has already decided.
        const RegionTest test(alignment_, link);
        const Value result = test.resultOf(test.experiment().with(pair.a, *pair.withStrays));
        if (test.canRun() && alignment_.between(link.a, test.expected(), result).relative <=
                                 std::max(policy::unreachedEffect * link.local->relative, policy::plainRounding)) {
            return std::move(pair);
        }
    }
    return std::nullopt;
}

}  // namespace graphstep::diff

#include "executors/diff/interface.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "executors/diff/explain/diagnosis.h"
#include "executors/diff/pairing/statistics_index.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

constexpr std::size_t mostListed = 4;
/// Among more outputs, each is tried only with those that are near it in place or in statistics.
constexpr std::size_t mostTriedWithEach = 256;
constexpr std::ptrdiff_t reach = 8;

std::map<ValueId, std::size_t> positionsOf(const std::vector<ValueId>& ids) {
    std::map<ValueId, std::size_t> positions;
    for (std::size_t i = 0; i < ids.size(); ++i) {
        positions.emplace(ids[i], i);
    }
    return positions;
}

std::vector<std::string> makersOf(const Pass& pass, const std::vector<ValueId>& ids) {
    std::vector<std::string> names;
    for (const ValueId id : ids) {
        names.push_back(pass.producer(id) != nullptr ? pass.producer(id)->name : pass.label(id));
    }
    return names;
}

}  // namespace

Interface::Interface(Alignment& alignment, const Brief& brief, Findings& findings)
    : alignment_(alignment), a_(alignment.a()), b_(alignment.b()), brief_(brief), findings_(findings) {
    const auto matters = [&](ValueId id) { return brief.outputs.empty() || std::ranges::count(brief.outputs, id) > 0; };
    Ends ends(*a_.graph, a_.graph->outputs, *b_.graph, b_.graph->outputs, b_.hasOwnGraph() ? brief.map : TensorMap());
    for (const auto& [a, b] : brief.stored) {
        if (const auto twin = std::ranges::find(ends.pairs, a, &ValuePairs::value_type::first);
            twin == ends.pairs.end()) {
            ends.take({{a, b}});
        } else {
            requireStoredCopy(a, twin->second, b);
        }
    }
    const bool haveFinished = findings.evidence.obstacle.empty();
    if (b_.hasOwnGraph()) {
        undoExchanges(ends.pairs);
        pairByValues(ends);
    }
    for (const auto& [a, b] : ends.pairs) {
        if (matters(a)) {
            link(a, b);
        }
    }
    for (const ValueId id : ends.leftA) {
        if (matters(id) && haveFinished) {
            findings.report.culprits.push_back(
                {.a = makersOf(a_, {id}),
                 .reason = wording({Reason::Kind::MissingOutput, a_.label(id)}, brief.sides),
                 .cause = Cause::Interface});
        }
    }
}

/// A value can have one partner only, so what B both returns and stores is compared within B.
void Interface::requireStoredCopy(ValueId a, ValueId returned, ValueId stored) const {
    if (!b_.value(stored).isAbsent() && measure(b_.real(returned), b_.real(stored)).relative > policy::halfDrift) {
        findings_.report.culprits.push_back(
            {.a = makersOf(a_, {a}),
             .b = makersOf(b_, {stored}),
             .reason = wording({Reason::Kind::StoresOther, a_.label(a)}, brief_.sides)});
    }
}

double Interface::unlikeness(ValueId a, ValueId b) const {
    const Value own = a_.value(a);
    if (!isNumeric(own)) {
        return own.isAbsent() ? 1 : std::min(1.0, measure(own, b_.value(b)).relative);
    }
    const std::vector<LineUp> options = lineUps(a_, a, own.tensor().shape(), b_, b);
    double least = 1;
    if (!options.empty()) {
        const Likeness likeness(own.tensor(), false);
        std::ranges::for_each(
            options, [&](const LineUp& one) { least = std::min(least, likeness.unlikeness(b_.value(b), one)); });
    }
    return least;
}

/// What is wrong looks like nothing, and goes by its shape and then by its position.
ValuePairs Interface::nearestPairs(const Ends& ends, bool onlyAlike) const {
    const bool areMany = std::min(ends.leftA.size(), ends.leftB.size()) > mostTriedWithEach;
    const StatisticsIndex index(b_, std::span(ends.leftB).first(areMany ? ends.leftB.size() : 0));
    const std::map<ValueId, std::size_t> positions = positionsOf(ends.leftB);
    std::vector<std::tuple<double, bool, std::size_t, ValueId, ValueId>> options;
    for (std::size_t i = 0; i < ends.leftA.size(); ++i) {
        const auto own = a_.summary(ends.leftA[i]);
        const std::size_t width = areMany ? std::size_t(reach) : SIZE_MAX / 2;
        std::set<std::size_t> tried;
        for (std::size_t j = i - std::min(i, width); j < std::min(i + width, ends.leftB.size()); ++j) {
            tried.insert(tried.end(), j);
        }
        for (const ValueId id : own && own->stats ? index.near(*own->stats, reach) : std::vector<ValueId>()) {
            tried.insert(positions.at(id));
        }
        for (const std::size_t j : tried) {
            throwIfCancelled();
            const auto other = b_.summary(ends.leftB[j]);
            const double gap = unlikeness(ends.leftA[i], ends.leftB[j]);
            const bool hasShape = own && other && own->shape == other->shape;
            if (gap <= policy::alikeValues || (!onlyAlike && (hasShape || ends.leftA.size() <= ends.leftB.size()))) {
                options.emplace_back(gap <= policy::alikeValues ? gap : 1, !hasShape, std::max(i, j) - std::min(i, j),
                                     ends.leftA[i], ends.leftB[j]);
            }
        }
    }
    std::ranges::sort(options);
    ValuePairs pairs;
    std::set<ValueId> takenA;
    std::set<ValueId> takenB;
    for (const auto& [gap, lacksShape, apart, a, b] : options) {
        if (!takenA.contains(a) && takenB.insert(b).second) {
            takenA.insert(a);
            pairs.emplace_back(a, b);
        }
    }
    return pairs;
}

void Interface::pairByValues(Ends& ends) const {
    const std::size_t named = ends.pairs.size();
    // Nearly always they are in order, which saves trying each with each.
    ValuePairs inOrder;
    for (std::size_t i = 0; i < std::min(ends.leftA.size(), ends.leftB.size()); ++i) {
        if (unlikeness(ends.leftA[i], ends.leftB[i]) <= policy::sameValues) {
            inOrder.emplace_back(ends.leftA[i], ends.leftB[i]);
        }
    }
    ends.take(inOrder);
    // Each round that takes some out brings others near each other.
    for (const bool onlyAlike : {true, false}) {
        for (bool goesOn = true; goesOn && std::min(ends.leftA.size(), ends.leftB.size()) > mostTriedWithEach;) {
            const ValuePairs found = nearestPairs(ends, onlyAlike);
            goesOn = found.size() > (onlyAlike ? ends.leftA.size() / 8 : 0);
            ends.take(found);
        }
    }
    ends.take(nearestPairs(ends, false));

    const std::map<ValueId, std::size_t> positionsA = positionsOf(a_.graph->outputs);
    const std::map<ValueId, std::size_t> positionsB = positionsOf(b_.graph->outputs);
    std::vector<std::string> renamed;
    bool isReordered = false;
    for (const auto& [a, b] : std::span(ends.pairs).subspan(named)) {
        isReordered |= positionsA.at(a) != positionsB.at(b);
        if (renamed.size() < mostListed) {
            renamed.push_back(text("'{}' with '{}'", a_.label(a), b_.label(b)));
        }
    }
    if (!renamed.empty()) {
        (isReordered ? findings_.adjustments : findings_.report.notes)
            .push_back(text("the outputs have other names{} in B, and are paired by their values: {}{}",
                            isReordered ? " and places" : "", join(renamed, ", "),
                            ends.pairs.size() - named > mostListed ? " and so on" : ""));
    }
}

/// They are paired as their values say, so that what leads to them is still checked.
void Interface::undoExchanges(ValuePairs& pairs) const {
    std::vector<std::pair<std::size_t, double>> unlike;
    for (std::size_t i = 0; i < pairs.size() && pairs.size() > 1; ++i) {
        if (const double gap = unlikeness(pairs[i].first, pairs[i].second); gap > policy::alikeValues) {
            unlike.emplace_back(i, gap);
        }
    }
    constexpr std::size_t mostTried = 64;
    unlike.resize(std::min(unlike.size(), mostTried));
    for (auto& [i, gap] : unlike) {
        for (auto& [j, otherGap] : unlike) {
            const double limit = std::min(policy::alikeValues, std::min(gap, otherGap) * policy::explainedShare);
            if (i >= j || limit == 0 || unlikeness(pairs[i].first, pairs[j].second) > limit ||
                unlikeness(pairs[j].first, pairs[i].second) > limit) {
                continue;
            }
            const bool isState = std::ranges::count(brief_.stored, pairs[i]) > 0;
            const Reason reason{isState ? Reason::Kind::ExchangedState : Reason::Kind::ExchangedOutputs,
                                {},
                                a_.label(pairs[i].first),
                                a_.label(pairs[j].first)};
            findings_.report.culprits.push_back({.a = makersOf(a_, {pairs[i].first, pairs[j].first}),
                                                 .b = makersOf(b_, {pairs[i].second, pairs[j].second}),
                                                 .reason = wording(reason, brief_.sides),
                                                 .cause = Cause::Interface});
            std::swap(pairs[i].second, pairs[j].second);
            gap = otherGap = 0;
        }
    }
}

void Interface::link(ValueId a, ValueId b) {
    const Value own = a_.value(a);
    const Value other = b_.value(b);
    // A dump is often saved flat, and says nothing about an interface.
    const bool differs =
        b_.hasOwnGraph() && own.isTensor() && other.isTensor() && own.tensor().shape() != other.tensor().shape();
    const std::optional<LineUp> move =
        differs ? channelMove(own.tensor().shape(), other.tensor().shape()) : std::nullopt;
    if (!alignment_.link(a, b, MatchedBy::Output, move)) {
        return;
    }
    outputs_.push_back(a);
    if (move) {
        findings_.adjustments.push_back(
            text("the output '{}' has its channels in another place: it is {} in A and {} in B", a_.label(a),
                 describe(own.tensor().shape()), describe(other.tensor().shape())));
    } else if (differs) {
        misshapen_.push_back(a);
    }
}

void Interface::blameShapes(const Judgement& judgement) const {
    DiffReport& report = findings_.report;
    for (const ValueId id : misshapen_) {
        const Link& link = *alignment_.linkOfA(id);
        const Judged& judged = judgement.at(id);
        if (judged.history.hasFault && link.total.sizesDiffer) {
            continue;
        }
        // The node to blame is the last that changes the shape.
        ValueId made = link.b;
        const auto keepsShape = [&](const Node* node) {
            const auto given = node != nullptr ? b_.summary(node->input(0)) : nullptr;
            return given && given->shape == b_.summary(made)->shape && b_.roles[node->input(0)] == Role::Data;
        };
        while (keepsShape(b_.producer(made))) {
            made = b_.producer(made)->input(0);
        }
        std::string reason =
            wording({Reason::Kind::OutputShape, a_.label(id), describe(a_.value(id)), describe(b_.value(link.b))},
                    brief_.sides);
        if (const auto baked = b_.producer(made) != nullptr ? constantShapeOf(b_, *b_.producer(made)) : std::nullopt) {
            reason += "; " + wording(*baked, brief_.sides);
        }
        report.pairs[judged.pair].status = PairStatus::Culprit;
        report.pairs[judged.pair].local = link.local.value_or(link.total);
        report.culprits.push_back({judged.pair, makersOf(a_, {id}), makersOf(b_, {made}), reason, Cause::Interface});
    }
}

}  // namespace graphstep::diff

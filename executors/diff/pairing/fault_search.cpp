// How an Alignment pairs values that are wrong, and tells those from values that only have the wrong partner. Either
// is known by the part that it plays: B's value b stands for A's value a if A's next nodes, given b, come nearer to
// what B has than they do given their own.
#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/pairing/alignment.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

constexpr std::size_t guessWindow = 32;
constexpr int mostGuesses = 96;
constexpr int rivalGuesses = 12;
constexpr int probeLength = 32;
constexpr std::size_t nearbyValues = 8;
constexpr std::ptrdiff_t mostMergedNodes = 5;
/// Each operand of a node this wide may be suspected, and each suspicion would run the whole node.
constexpr std::size_t wideNode = 256;
constexpr int mostTriesOfWideNode = 128;

/// So many nodes on both sides of a region mean that the search lost its way there, perhaps at a fault that
/// later nodes hide, as ArgMax can.
constexpr std::size_t lostTrail = 8;

std::vector<ValueId> innerValues(const Pass& pass, const Region& region, ValueId root, const ValueTest& isFree) {
    std::vector<ValueId> ids;
    for (const NodeId node : region.nodes) {
        std::ranges::copy_if(pass.graph->nodes[node].outputs, std::back_inserter(ids), [&](ValueId id) {
            return id != noValue && id != root && pass.roles[id] == pass.roles[root] && isFree(id) && pass.summary(id);
        });
    }
    return ids;
}

std::ptrdiff_t dataOperands(const Pass& pass, const Node& node) {
    return std::ranges::count_if(node.dependencies(), [&](ValueId id) { return pass.roles[id] == Role::Data; });
}

/// An error that is no more than rounding explains nothing by shrinking, and one that stays large nothing either.
double shareLeft(double now, double before) {
    return before > policy::floatSlack / 10 && now < policy::alikeValues ? now / before : 1;
}

/// Quantisers give the input of a Relu or a Clip the range of its output, and so clip it early.
bool isAboutToBeClipped(const Graph& graph, ValueId value) {
    const std::vector<NodeId>& consumers = graph.value(value).consumers;
    const Family next = consumers.size() == 1 ? familyOf(graph.nodes[consumers[0]]) : Family::OwnName;
    return next == Family::Relu || next == Family::Clip;
}

}  // namespace

/// A converter that moves a scale from one layer to the next may leave the old names on the tensors between.
bool Alignment::isCompensated(const Link& link) {
    if (link.isGiven()) {
        return false;
    }
    const Value own =
        Experiment::on(a_, regionA(link.a).nodes, {&link.a, 1}, [this](ValueId id) { return hybrid(id); }).run();
    std::vector<ValueId> candidates;
    if (b_.hasOwnGraph()) {
        candidates = candidatesAfter({link.b});
    }
    return errorLeftBy(link.a, own, candidates, true) < policy::explainedShare;
}

/// Two faults within a few nodes, with only a guess between them, are likelier one fault and a wrong guess.
bool Alignment::undoGuessBefore(ValueId a, const std::function<bool(const Link&)>& isExplained) {
    std::set<ValueId> merged;
    for (bool grows = true; grows;) {
        grows = false;
        for (const ValueId id : regionA(a, merged).frontier) {
            const Link& source = *links_[id];
            std::set<ValueId> wider = merged;
            const bool isWrong = source.isFound() && a_.producer(id) != nullptr && !isExplained(source);
            if (!source.isFound() || (source.total.relative <= policy::alikeValues && !isWrong) ||
                !wider.insert(id).second ||
                std::ranges::count_if(b_.nodesOf(regionB(links_[a]->b, wider)), [](const Node* node) {
                    return !onlyRounds(*node) && !isPlumbing(*node);
                }) > mostMergedNodes) {
                continue;
            }
            merged = std::move(wider);
            grows = true;
            if (isWrong) {
                // It will no longer look like its partner, and what follows rests on it.
                links_[a]->how = links_[a]->isFound() ? MatchedBy::Structure : links_[a]->how;
                std::ranges::for_each(merged, [this](ValueId each) {
                    refuted_.emplace(each, links_[each]->b);
                    drop(each);
                });
                return true;
            }
        }
    }
    return false;
}

bool Alignment::hasLostTrail(const Link& link) const {
    return a_.region(
                 link.a, [this](ValueId id) { return links_[id].has_value(); }, lostTrail + 1)
                   .nodes.size() > lostTrail &&
           b_.region(
                 link.b, [this](ValueId id) { return partners_[id] != noValue; }, lostTrail + 1)
                   .nodes.size() > lostTrail;
}

std::vector<LineUp> Alignment::guessesFor(ValueId a, ValueId b) const {
    const Region region = regionB(b);
    const bool isRounded = b_.isCode(b) || onlyRounds(*b_.producer(b));
    // A copy of what is paired already is nothing new, and may look enough like the real thing to mislead.
    if (!isFree(a, b) || (isRounded && isAboutToBeClipped(*a_.graph, a)) ||
        std::ranges::all_of(b_.nodesOf(region), [](const Node* node) { return onlyRounds(*node); })) {
        return {};
    }
    // B is not as far as A if it has yet to apply a layer that A has applied, or to read something that A has read.
    const auto isLayer = [](const Node* node) { return traitsOf(*node).weightInput >= 0; };
    if (isLayer(a_.producer(a)) && std::ranges::none_of(b_.nodesOf(region), isLayer) &&
        std::ranges::any_of(candidatesAfter({b}, nearbyValues / 2),
                            [&](ValueId id) { return isLayer(b_.producer(id)); })) {
        return {};
    }
    const std::vector<ValueId> frontier = regionA(a).frontier;
    if (frontier.size() > region.frontier.size()) {
        const std::vector<ValueId> later = candidatesAfter({b}, nearbyValues);
        const auto isReadLater = [&](ValueId id) {
            const std::vector<ValueId> next = candidatesAfter({links_[id]->b}, nearbyValues);
            return std::ranges::count(region.frontier, links_[id]->b) == 0 &&
                   std::ranges::find_first_of(next, later) != next.end();
        };
        if (std::ranges::any_of(frontier, isReadLater)) {
            return {};
        }
    }
    std::vector<LineUp> options = lineUps(a_, a, a_.summary(a)->shape, b_, b);
    const auto partnerOf = [this](ValueId id) { return partners_[id]; };
    if (options.empty() && familyOf(*a_.producer(a)) == familyOf(*b_.producer(b)) &&
        a_.summary(a)->shape.size() == b_.summary(b)->shape.size() &&
        std::ranges::is_permutation(frontier, region.frontier, {}, {}, partnerOf)) {
        options.emplace_back();  // The fault may have changed the shape.
    }
    return options;
}

/// The earliest pair in a region that leaves no doubt is closest to the fault. Failing that, the best is taken.
bool Alignment::narrow(const Link& link) {
    std::vector<ValueId> inA = innerValues(a_, regionA(link.a), link.a, [this](ValueId id) { return !links_[id]; });
    std::vector<ValueId> inB =
        innerValues(b_, regionB(link.b), link.b, [this](ValueId id) { return partners_[id] == noValue; });
    const bool isWindowed = std::min(inA.size(), inB.size()) > guessWindow;
    inA.resize(std::min(inA.size(), guessWindow));
    inB.resize(std::min(inB.size(), guessWindow));
    std::optional<Link> best;
    double least = policy::explainedShare;
    int guesses = 0;
    for (std::size_t sum = 0; sum < inA.size() + inB.size() && guesses <= mostGuesses && least > policy::provenShare;
         ++sum) {
        for (std::size_t i = sum < inB.size() ? 0 : sum + 1 - inB.size(); i <= sum && i < inA.size(); ++i) {
            const ValueId a = inA[i];
            const ValueId b = inB[sum - i];
            for (const LineUp& lineUp : guessesFor(a, b)) {
                const Link guess{.a = a, .b = b, .how = MatchedBy::Structure, .lineUp = lineUp};
                const double left = least > policy::provenShare && ++guesses <= mostGuesses
                                        ? errorLeftBy(a, inTypeOf(a, linedUp(guess)), candidatesAfter({b}), false)
                                        : 1;
                if (left < least * (best ? policy::nearerThanNamed : 1)) {
                    least = left;
                    best = guess;
                    guesses = std::max(guesses, mostGuesses - rivalGuesses);
                }
            }
        }
    }
    if (!best) {
        if (isWindowed || guesses > mostGuesses) {
            cutShort_.insert(link.a);
        }
        return false;
    }
    best->b = lastCopyOf(best->a, best->b);
    best->total = between(best->a, a_.value(best->a), linedUp(*best));
    add(*std::move(best));
    return true;
}

/// If B goes on to change nothing with a node that A does not have next, such as adding a bias that has been lost, the
/// fault may well be that node's.
ValueId Alignment::lastCopyOf(ValueId a, ValueId b) const {
    const std::vector<NodeId>& consumers = b_.graph->value(b).consumers;
    const Node* next = consumers.size() == 1 ? &b_.graph->nodes[consumers[0]] : nullptr;
    const ValueId copy = next != nullptr && next->outputs.size() == 1 ? next->outputs[0] : noValue;
    // A sum of two tensors is not the addition of a bias.
    const auto isNextInA = [&](NodeId id) {
        const Node& node = a_.graph->nodes[id];
        return familyOf(node) == familyOf(*next) && dataOperands(a_, node) == dataOperands(b_, *next);
    };
    const bool isIdle = isFree(a, copy) && b_.summary(copy) && b_.summary(copy)->shape == b_.summary(b)->shape &&
                        std::ranges::none_of(a_.graph->value(a).consumers, isNextInA) &&
                        (b_.summary(copy)->hash == b_.summary(b)->hash ||
                         (!isPlumbing(*next) && !onlyRounds(*next) &&
                          measure(b_.value(b), b_.value(copy)).relative <= policy::floatSlack));
    return isIdle ? copy : b;
}

double Alignment::errorLeftAtCandidate(ValueId a, const Value& value, const Value& before,
                                       const std::vector<ValueId>& candidates) const {
    if (candidates.empty() || !isNumeric(value)) {
        return 1;
    }
    const Likeness likeness(value.tensor(), a_.masks[a]);
    const std::optional<Candidate> found =
        likeness.isTelling() ? nearestOf(a, value.tensor(), likeness, candidates) : std::nullopt;
    if (!found || onlyInheritsLikeness(*found, value.tensor(), likeness)) {
        return 1;
    }
    const Value other = linedUp(found->link);
    return shareLeft(between(a, value, other).relative, between(a, before, other).relative);
}

bool Alignment::mayTry(NodeId id) {
    const Node& node = a_.graph->nodes[id];
    if (node.inputs.size() + node.outputs.size() <= wideNode || ++triesOfWideNodes_[id] <= mostTriesOfWideNode) {
        return true;
    }
    if (node.output(0) != noValue) {
        passedOver_.insert(node.output(0));
    }
    return false;
}

/// The least share of their error that A's next nodes are left with, at a pair or a candidate, given `value` for `a`.
double Alignment::errorLeftBy(ValueId a, const Value& value, const std::vector<ValueId>& candidates, bool passesLinks) {
    if (value.isAbsent() || between(a, hybrid(a), value).relative <= policy::plainRounding) {
        return 1;
    }
    double least = 1;
    Overrides overrides{{a, value}};
    // Passing over a link is an improvement of its own if that link is wrong, so it is done without `value` too.
    Overrides baseline;
    std::set<NodeId> waiting(a_.graph->value(a).consumers.begin(), a_.graph->value(a).consumers.end());
    for (int length = 0; !waiting.empty() && length < probeLength && least >= policy::explainedShare; ++length) {
        throwIfCancelled();
        const NodeId id = waiting.extract(waiting.begin()).value();
        if (!mayTry(id)) {
            continue;
        }
        const Node& node = a_.graph->nodes[id];
        const Values outputs = rerun(id, overrides);
        const Values unchanged = passesLinks ? rerun(id, baseline) : Values();
        for (Overrides* held : {&overrides, &baseline}) {
            std::erase_if(*held, [&](const auto& entry) {
                const std::vector<NodeId>& readers = a_.graph->value(entry.first).consumers;
                return readers.empty() || readers.back() <= id;
            });
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const ValueId output = node.outputs[i];
            if (output == noValue || outputs[i].isAbsent()) {
                continue;
            }
            if (const Link* link = linkOfA(output)) {
                const double now = between(output, outputs[i], linedUp(*link)).relative;
                const double before = passesLinks   ? between(output, unchanged[i], linedUp(*link)).relative
                                      : link->local ? link->local->relative
                                                    : INFINITY;
                least = std::min(least, shareLeft(now, before));
                if (!passesLinks || link->isGiven()) {
                    continue;
                }
            } else if (!isPlumbing(node)) {
                // Any two tensors agree after the same reshape, so that would prove nothing.
                least = std::min(least, errorLeftAtCandidate(output, outputs[i],
                                                             passesLinks ? unchanged[i] : hybrid(output), candidates));
            }
            if (!traitsOf(node).readsOnlySizes || measure(outputs[i], hybrid(output)).relative > 0) {
                overrides[output] = outputs[i];
                if (passesLinks) {
                    baseline[output] = unchanged[i];
                }
                waiting.insert(a_.graph->value(output).consumers.begin(), a_.graph->value(output).consumers.end());
            }
        }
    }
    return least;
}

}  // namespace graphstep::diff

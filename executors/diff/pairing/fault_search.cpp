// How an Alignment pairs values that are wrong, and tells those from values that only have the wrong partner. Either
// is known by the part that it plays: B's value b stands for A's value a if A's next nodes, given b, come nearer to
// what B has than they do given their own.
#include <algorithm>

#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/pairing/alignment.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

constexpr std::size_t guessWindow = 32;
constexpr int mostGuesses = 96;
constexpr int probeLength = 32;

/// So many unpaired tensors on both sides of a region mean that the search lost its way there, perhaps at a fault that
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

/// Quantisers give the input of a Relu or a Clip the range of its output, and so clip it early.
bool isAboutToBeClipped(const Graph& graph, ValueId value) {
    const std::vector<NodeId>& consumers = graph.value(value).consumers;
    const Family next = consumers.size() == 1 ? familyOf(graph.nodes[consumers[0]]) : Family::OwnName;
    return next == Family::Relu || next == Family::Clip;
}

}  // namespace

/// A converter that moves a scale from one layer to the next may leave the old names on the tensors between.
bool Alignment::isCompensated(const Link& link) const {
    if (link.how < MatchedBy::Name) {
        return false;
    }
    const Value own =
        Experiment::on(a_, regionA(link.a).nodes, {&link.a, 1}, [this](ValueId id) { return hybrid(id); }).run();
    std::vector<ValueId> candidates;
    if (b_.hasOwnGraph()) {
        candidates = candidatesAfter({link.b});
    }
    return explainsWhatFollows(link.a, own, candidates, true);
}

/// The earliest such pair in a region is closest to the fault.
bool Alignment::narrow(const Link& link, bool isExplained) {
    std::vector<ValueId> inA = innerValues(a_, regionA(link.a), link.a, [this](ValueId id) { return !links_[id]; });
    std::vector<ValueId> inB =
        innerValues(b_, regionB(link.b), link.b, [this](ValueId id) { return partners_[id] == noValue; });
    if (isExplained && std::min(inA.size(), inB.size()) < lostTrail) {
        return false;
    }
    const bool isWindowed = std::min(inA.size(), inB.size()) > guessWindow;
    inA.resize(std::min(inA.size(), guessWindow));
    inB.resize(std::min(inB.size(), guessWindow));
    int guesses = 0;
    for (std::size_t sum = 0; sum < inA.size() + inB.size() && guesses <= mostGuesses; ++sum) {
        for (std::size_t i = sum < inB.size() ? 0 : sum + 1 - inB.size(); i <= sum && i < inA.size(); ++i) {
            const ValueId a = inA[i];
            const ValueId b = inB[sum - i];
            const bool isRounded = b_.isCode(b) || familyOf(*b_.producer(b)) == Family::Dequantize ||
                                   traitsOf(*b_.producer(b)).rounds == Rounding::Result;
            if (!isFree(a, b) || (isRounded && isAboutToBeClipped(*a_.graph, a))) {
                continue;
            }
            std::vector<LineUp> options = lineUps(a_, a, a_.summary(a)->shape, b_, b);
            if (options.empty() && familyOf(*a_.producer(a)) == familyOf(*b_.producer(b)) &&
                a_.summary(a)->shape.size() == b_.summary(b)->shape.size()) {
                options.emplace_back();  // The fault may have changed the shape.
            }
            for (const LineUp& lineUp : options) {
                Link guess{.a = a, .b = b, .how = MatchedBy::Structure, .lineUp = lineUp};
                if (++guesses <= mostGuesses &&
                    explainsWhatFollows(a, inTypeOf(a, linedUp(guess)), candidatesAfter({b}), false)) {
                    guess.b = lastCopyOf(a, b);
                    guess.total = between(a, a_.value(a), linedUp(guess));
                    add(std::move(guess));
                    return true;
                }
            }
        }
    }
    if (!isExplained && (isWindowed || guesses > mostGuesses)) {
        cutShort_.insert(link.a);
    }
    return false;
}

/// If B goes on to change nothing with a node that A does not have next, such as adding a bias that has been lost, the
/// fault may well be that node's.
ValueId Alignment::lastCopyOf(ValueId a, ValueId b) const {
    const std::vector<NodeId>& consumers = b_.graph->value(b).consumers;
    const Node* next = consumers.size() == 1 ? &b_.graph->nodes[consumers[0]] : nullptr;
    const ValueId copy = next != nullptr && next->outputs.size() == 1 ? next->outputs[0] : noValue;
    const auto isNextInA = [&](NodeId node) { return familyOf(a_.graph->nodes[node]) == familyOf(*next); };
    const bool isIdle = isFree(a, copy) && b_.summary(copy) && b_.summary(copy)->hash == b_.summary(b)->hash &&
                        std::ranges::none_of(a_.graph->value(a).consumers, isNextInA);
    return isIdle ? copy : b;
}

bool Alignment::reachesCandidate(ValueId a, const Value& value, const std::vector<ValueId>& candidates) const {
    if (candidates.empty() || !isNumeric(value)) {
        return false;
    }
    const Likeness likeness(value.tensor(), a_.masks[a]);
    const std::optional<Candidate> found =
        likeness.isTelling() ? nearestOf(a, value.tensor(), likeness, candidates) : std::nullopt;
    if (!found || onlyInheritsLikeness(*found, value.tensor(), likeness)) {
        return false;
    }
    const Value other = linedUp(found->link);
    return between(a, value, other).relative < between(a, hybrid(a), other).relative * policy::explainedShare;
}

/// Whether A's next nodes, with `value` for `a`, come much closer to a pair than they do now, or reach a candidate.
bool Alignment::explainsWhatFollows(ValueId a, const Value& value, const std::vector<ValueId>& candidates,
                                    bool passesLinks) const {
    if (value.isAbsent() || between(a, hybrid(a), value).relative <= policy::plainRounding) {
        return false;
    }
    Overrides overrides{{a, value}};
    std::set<NodeId> waiting(a_.graph->value(a).consumers.begin(), a_.graph->value(a).consumers.end());
    for (int length = 0; !waiting.empty() && length < probeLength; ++length) {
        throwIfCancelled();
        const NodeId id = waiting.extract(waiting.begin()).value();
        const Node& node = a_.graph->nodes[id];
        const Values outputs = rerun(id, overrides);
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const ValueId output = node.outputs[i];
            if (output == noValue || outputs[i].isAbsent()) {
                continue;
            }
            if (const Link* link = linkOfA(output)) {
                const double now = between(output, outputs[i], linedUp(*link)).relative;
                const double before = link->local ? link->local->relative : INFINITY;
                if (before > policy::floatSlack / 10 &&
                    now < std::min(before * policy::explainedShare, policy::alikeValues)) {
                    return true;
                }
                if (!passesLinks || link->how < MatchedBy::Name) {
                    continue;
                }
            } else if (!isPlumbing(node) && reachesCandidate(output, outputs[i], candidates)) {
                return true;  // Any two tensors agree after the same reshape, so that would prove nothing.
            }
            if (!traitsOf(node).readsOnlySizes || measure(outputs[i], hybrid(output)).relative > 0) {
                overrides[output] = outputs[i];
                waiting.insert(a_.graph->value(output).consumers.begin(), a_.graph->value(output).consumers.end());
            }
        }
    }
    return false;
}

}  // namespace graphstep::diff

#include "executors/diff/pairing/alignment.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/evidence/reading.h"
#include "executors/diff/policy/thresholds.h"

namespace graphstep::diff {
namespace {

// Bounds on the search, so that its cost stays in proportion to the graph.
constexpr std::size_t mostAnchors = 4;
constexpr int mostNarrowings = 400;
constexpr int mostUndoings = 3;
/// Past the farthest node that a narrowing looks at.
constexpr std::size_t sweepAfterNarrowing = 128;

}  // namespace

Alignment::Alignment(Pass a, Pass b, std::optional<ElementTolerance> tolerance, std::int64_t scratchBytes)
    : a_(std::move(a)),
      b_(std::move(b)),
      tolerance_(tolerance),
      links_(a_.graph->values.size()),
      isRecomputed_(links_.size()),
      anchors_(links_.size()),
      named_(links_.size(), noValue),
      partners_(b_.graph->values.size(), noValue),
      scratchBytes_(scratchBytes),
      recomputed_(scratchBytes) {
    for (ValueId id = 0; b_.hasOwnGraph() && id < std::ssize(partners_); ++id) {
        if (const auto summary = b_.roles[id] == Role::Sizes ? b_.summary(id) : nullptr) {
            sizedInB_.emplace(elementCount(summary->shape), id);
        }
    }
}

Region Alignment::regionA(ValueId id, const std::set<ValueId>& merged) const {
    return a_.region(id, [&](ValueId input) { return links_[input] && !merged.contains(input); });
}

Region Alignment::regionB(ValueId id, const std::set<ValueId>& merged) const {
    return b_.region(id,
                     [&](ValueId input) { return partners_[input] != noValue && !merged.contains(partners_[input]); });
}

std::vector<const Link*> Alignment::links() const {
    std::vector<const Link*> all;
    for (const std::optional<Link>& link : links_) {
        if (link) {
            all.push_back(&*link);
        }
    }
    std::ranges::stable_sort(all, {}, [this](const Link* link) { return a_.graph->value(link->a).producer; });
    return all;
}

Difference Alignment::between(ValueId a, const Value& reference, const Value& other) const {
    return distance(reference, other, a_.masks[a], tolerance_);
}

bool Alignment::link(ValueId a, ValueId b, MatchedBy how, const std::optional<LineUp>& lineUp) {
    if (a == noValue || b == noValue || links_[a] ||
        (partners_[b] != noValue && how != MatchedBy::Output && how != MatchedBy::Map)) {
        return false;
    }
    const Value first = a_.value(a);
    if (first.isAbsent() || b_.value(b).isAbsent()) {
        return false;
    }
    Link link{a, b, how};
    if (const std::optional<Candidate> form =
            isNumeric(first) ? nearestForm(a, first.tensor(), Likeness(first.tensor(), a_.masks[a]), b)
                             : std::nullopt) {
        link.lineUp = form->link.lineUp;
    }
    if (lineUp) {
        link.lineUp.permutation = lineUp->permutation;
    }
    link.total = between(a, first, linedUp(link));
    add(std::move(link));
    return true;
}

void Alignment::add(Link link) {
    const ValueId a = link.a;
    partners_[link.b] = a;
    anchors_[a] = {link.b};
    markStale(a);
    links_[a] = std::move(link);
}

void Alignment::drop(ValueId a) {
    const ValueId b = links_[a]->b;
    partners_[b] = noValue;
    if (const Node* maker = fans_.empty() ? nullptr : b_.producer(b); maker != nullptr && b_.roles[b] == Role::Data) {
        for (const ValueId source : maker->dependencies()) {
            if (const auto fan = fans_.find(source); fan != fans_.end()) {
                fan->second.open.emplace(b_.graph->value(b).producer, b);
            }
        }
    }
    links_[a].reset();
    markStale(a);
}

Value Alignment::inTypeOf(ValueId a, const Value& value) const {
    const DType own = a_.dtype(a);
    return isNumeric(value) && (isFloat(own) || isInteger(own) || own == DType::Bool) ? convert(value.tensor(), own)
                                                                                      : value;
}

Value Alignment::hybrid(ValueId a) const {
    if (const Link* link = linkOfA(a); link != nullptr && link->total.relative > 0) {
        return inTypeOf(a, linedUp(*link));
    }
    if (!isRecomputed_[a] || links_[a]) {
        return a_.value(a);
    }
    const Value* kept = recomputed_.find(a);
    return kept != nullptr ? *kept : recomputeAgain(a);
}

/// A sweep has no more use for those whose last reader comes first.
void Alignment::keepRecomputed(ValueId a, Value value) const {
    const std::vector<NodeId>& readers = a_.graph->value(a).consumers;
    recomputed_.put(a, std::move(value), readers.empty() ? 0 : readers.back());
}

Value Alignment::recomputeAgain(ValueId a) const {
    // Holding what is still kept saves it from being pushed out on the way.
    Overrides held;
    std::map<ValueId, NodeId> lastReaders;
    std::set<NodeId> nodes{a_.graph->value(a).producer};
    for (std::vector<NodeId> waiting(nodes.begin(), nodes.end()); !waiting.empty();) {
        const NodeId node = waiting.back();
        waiting.pop_back();
        for (const ValueId input : a_.graph->nodes[node].dependencies()) {
            if (!isRecomputed_[input] || links_[input]) {
                continue;
            }
            lastReaders[input] = std::max(lastReaders[input], node);
            if (const Value* kept = recomputed_.find(input)) {
                held[input] = *kept;
            } else if (nodes.insert(a_.graph->value(input).producer).second) {
                waiting.push_back(a_.graph->value(input).producer);
            }
        }
    }
    Value wanted;
    for (const NodeId id : nodes) {
        const Node& node = a_.graph->nodes[id];
        const Values outputs = rerun(id, held);
        for (const ValueId input : node.dependencies()) {
            if (const auto last = lastReaders.find(input); last != lastReaders.end() && last->second == id) {
                held.erase(input);
            }
        }
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const ValueId output = node.outputs[i];
            if (output == a) {
                wanted = outputs[i];
            } else if (lastReaders.contains(output)) {
                held[output] = outputs[i];
                keepRecomputed(output, outputs[i]);
            }
        }
    }
    keepRecomputed(a, wanted);
    return wanted;
}

Values Alignment::rerun(NodeId node, const Overrides& overrides) const {
    return Experiment::on(a_, {&node, 1}, a_.graph->nodes[node].outputs,
                          [&](ValueId id) {
                              const auto found = overrides.find(id);
                              return found != overrides.end() ? found->second : hybrid(id);
                          })
        .runAll();
}

void Alignment::solve(const std::function<bool(const Link&)>& isExplained,
                      const std::function<void(const Link&)>& preview) {
    for (NodeId id = 0; id < std::ssize(a_.graph->nodes); ++id) {
        throwIfCancelled();
        visit(id);
        for (const ValueId output : a_.graph->nodes[id].outputs) {
            if (output != noValue && links_[output]) {
                preview(*links_[output]);
            }
        }
    }
    stale_.clear();

    int narrowings = 0;
    const auto narrows = [&](ValueId id) {
        if (narrowings >= mostNarrowings) {
            cutShort_.insert(id);
        }
        const bool hasNarrowed = b_.hasOwnGraph() && narrowings < mostNarrowings && narrow(*links_[id]);
        narrowings += hasNarrowed ? 1 : 0;
        return hasNarrowed;
    };
    // Where the trail is lost again and again, a whole sweep after each new pair would cost the square of the graph.
    const auto revise = [&](ValueId id) {
        const bool isLost = hasLostTrail(*links_[id]);
        if (isLost && narrows(id)) {
            sweep(sweepAfterNarrowing);
            return true;
        }
        if (stale_.empty()) {
            if (isExplained(*links_[id])) {
                cutShort_.erase(id);
                return false;
            }
            if (isCompensated(*links_[id])) {
                refuted_.emplace(id, links_[id]->b);
                drop(id);
            } else if (isLost || !narrows(id)) {
                return false;
            }
        }
        sweep();
        return true;
    };
    for (const Node& node : a_.graph->nodes) {
        for (const ValueId id : node.outputs) {
            for (bool goesOn = id != noValue; goesOn && links_[id];) {
                goesOn = revise(id);
            }
            sweep();
        }
    }
    // A value that loses its partner may find another that is as wrong.
    bool hasUndone = b_.hasOwnGraph();
    for (int round = 0; hasUndone && round < mostUndoings; ++round) {
        hasUndone = false;
        for (ValueId id = 0; id < std::ssize(links_); ++id) {
            if (links_[id] && a_.producer(id) != nullptr && !isExplained(*links_[id]) &&
                undoGuessBefore(id, isExplained)) {
                sweep();
                hasUndone = true;
            }
        }
    }
    cutShort_.merge(passedOver_);
}

void Alignment::markStale(ValueId a) {
    const ValueInfo& info = a_.graph->value(a);
    stale_.insert(info.consumers.begin(), info.consumers.end());
    if (info.producer != noNode) {
        stale_.insert(info.producer);
    }
}

void Alignment::sweep(std::size_t patience) {
    // One pass forwards, which also ends in a graph with a cycle.
    auto next = stale_.begin();
    for (std::size_t fruitless = 0; next != stale_.end() && fruitless < patience; ++next) {
        throwIfCancelled();
        visit(*next);
        const bool isPaired = std::ranges::any_of(a_.graph->nodes[*next].outputs,
                                                  [&](ValueId id) { return id != noValue && links_[id]; });
        fruitless = isPaired ? 0 : fruitless + 1;
    }
    stale_.erase(stale_.begin(), next);
    if (!stale_.empty()) {
        // A value that was kept must not differ from one that is computed again, or the budget would steer the search.
        recomputed_.eraseIf([this](ValueId id) { return a_.graph->value(id).producer >= *stale_.begin(); });
    }
}

void Alignment::visit(NodeId id) {
    const Node& node = a_.graph->nodes[id];
    const OperatorTraits traits = traitsOf(node);
    std::vector<ValueId> anchors;
    bool isAsRecorded = true;
    for (const ValueId input : node.dependencies()) {
        const bool differs = links_[input] ? links_[input]->total.relative > 0 : bool(isRecomputed_[input]);
        isAsRecorded &= !differs || (traits.readsOnlySizes && links_[input] && !links_[input]->total.sizesDiffer);
        if (a_.roles[input] == Role::Data) {
            anchors.insert(anchors.end(), anchors_[input].begin(), anchors_[input].end());
        }
    }
    std::unordered_set<ValueId> seen;
    std::erase_if(anchors, [&](ValueId b) { return !seen.insert(b).second; });
    std::ranges::stable_sort(anchors, std::greater(), [this](ValueId b) { return b_.graph->value(b).producer; });
    anchors.resize(std::min(anchors.size(), mostAnchors));

    // A random node would give other numbers if it ran again.
    isAsRecorded |= traits.isRandom;
    const Values outputs = isAsRecorded ? Values() : rerun(id);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        const ValueId output = node.outputs[i];
        if (output == noValue) {
            continue;
        }
        // A likeness that was found before a closer pair changed the inputs may have been chance.
        if (const Link* link = linkOfA(output);
            link != nullptr && link->how == MatchedBy::Values && b_.hasOwnGraph() && !isAsRecorded &&
            isNumeric(outputs[i]) &&
            Likeness(outputs[i].tensor(), a_.masks[output]).unlikeness(b_.value(link->b), link->lineUp) >
                policy::alikeValues) {
            drop(output);
        }
        if (!links_[output]) {
            isRecomputed_[output] = !isAsRecorded;
            if (isAsRecorded) {
                recomputed_.erase(output);
            } else {
                keepRecomputed(output, outputs[i]);
            }
            anchors_[output] = anchors;
            markStale(output);
            const bool isSought = b_.hasOwnGraph() && a_.roles[output] != Role::Stored && a_.summary(output);
            if (std::optional<Link> found = isSought ? findPartner(output, hybrid(output)) : std::nullopt) {
                found->total = between(output, a_.value(output), linedUp(*found));
                add(*std::move(found));
            }
        }
        if (std::optional<Link>& link = links_[output]) {
            link->local = isAsRecorded            ? link->total
                          : outputs[i].isAbsent() ? std::nullopt
                                                  : std::optional(between(output, outputs[i], linedUp(*link)));
            isRecomputed_[output] = false;
            recomputed_.erase(output);
        }
    }
}

}  // namespace graphstep::diff

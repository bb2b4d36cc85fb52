#include "executors/diff/pairing/alignment.h"

#include <algorithm>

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

}  // namespace

Alignment::Alignment(Pass a, Pass b, std::optional<ElementTolerance> tolerance)
    : a_(std::move(a)),
      b_(std::move(b)),
      tolerance_(tolerance),
      links_(a_.graph->values.size()),
      recomputed_(links_.size()),
      anchors_(links_.size()),
      named_(links_.size(), noValue),
      partners_(b_.graph->values.size(), noValue) {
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
    partners_[links_[a]->b] = noValue;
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
    return recomputed_[a] && !links_[a] ? *recomputed_[a] : a_.value(a);
}

Values Alignment::rerun(NodeId node, const Overrides& overrides) const {
    return Experiment::on(a_, {&node, 1}, a_.graph->nodes[node].outputs,
                          [&](ValueId id) {
                              const auto found = overrides.find(id);
                              return found != overrides.end() ? found->second : hybrid(id);
                          })
        .runAll();
}

void Alignment::solve(const std::function<bool(const Link&)>& isExplained) {
    for (NodeId id = 0; id < std::ssize(a_.graph->nodes); ++id) {
        stale_.insert(stale_.end(), id);
    }
    sweep();

    int narrowings = 0;
    const auto narrows = [&](ValueId id) {
        if (narrowings >= mostNarrowings) {
            cutShort_.insert(id);
        }
        const bool hasNarrowed = b_.hasOwnGraph() && narrowings < mostNarrowings && narrow(*links_[id]);
        narrowings += hasNarrowed ? 1 : 0;
        return hasNarrowed;
    };
    const auto revise = [&](ValueId id) {
        const bool isLost = hasLostTrail(*links_[id]);
        if (isLost && narrows(id)) {
            return true;
        }
        if (isExplained(*links_[id])) {
            cutShort_.erase(id);
            return false;
        }
        if (isCompensated(*links_[id])) {
            refuted_.emplace(id, links_[id]->b);
            drop(id);
            return true;
        }
        return !isLost && narrows(id);
    };
    for (const Node& node : a_.graph->nodes) {
        for (const ValueId id : node.outputs) {
            while (id != noValue && links_[id] && revise(id)) {
                sweep();
            }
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
}

void Alignment::markStale(ValueId a) {
    const ValueInfo& info = a_.graph->value(a);
    stale_.insert(info.consumers.begin(), info.consumers.end());
    if (info.producer != noNode) {
        stale_.insert(info.producer);
    }
}

void Alignment::sweep() {
    // One pass forwards, which also ends in a graph with a cycle.
    for (auto next = stale_.begin(); next != stale_.end(); ++next) {
        throwIfCancelled();
        visit(*next);
    }
    stale_.clear();
}

void Alignment::visit(NodeId id) {
    const Node& node = a_.graph->nodes[id];
    const OperatorTraits traits = traitsOf(node);
    std::vector<ValueId> anchors;
    bool isAsRecorded = true;
    for (const ValueId input : node.dependencies()) {
        const bool differs = links_[input] ? links_[input]->total.relative > 0 : recomputed_[input].has_value();
        isAsRecorded &= !differs || (traits.readsOnlySizes && links_[input] && !links_[input]->total.sizesDiffer);
        if (a_.roles[input] == Role::Data) {
            std::ranges::copy_if(anchors_[input], std::back_inserter(anchors),
                                 [&](ValueId b) { return std::ranges::count(anchors, b) == 0; });
        }
    }
    std::ranges::sort(anchors, std::greater(), [this](ValueId b) { return b_.graph->value(b).producer; });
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
            recomputed_[output] = isAsRecorded ? std::nullopt : std::optional(outputs[i]);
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
            recomputed_[output].reset();
        }
    }
}

}  // namespace graphstep::diff

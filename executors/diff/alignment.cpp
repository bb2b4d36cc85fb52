#include "executors/diff/alignment.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "executors/debugger/machine.h"

namespace graphstep::compare {
namespace {

// Bounds on the search, so that its cost stays in proportion to the graph.
constexpr std::size_t mostAnchors = 4;
constexpr std::size_t mostCandidates = 48;
constexpr std::size_t guessWindow = 32;
constexpr int mostGuesses = 96;
constexpr int probeLength = 32;
constexpr int mostFaults = 200;
constexpr std::size_t precisionReach = 64;
/// A region whose error is no more than this has nothing to explain.
constexpr double plainRounding = 2e-6;

/// So many unpaired tensors on both sides of a region mean that the search lost its way there, perhaps at a fault that
/// later nodes hide, as ArgMax can.
constexpr std::size_t lostTrail = 8;

bool isExact(const Link& link) {
    return link.local && link.local->relative <= plainRounding;
}

/// Tiny and uniform tensors equal each other by chance.
bool isTelling(const ValueSummary& summary) {
    return summary.kind == ValueKind::Tensor && summary.stats && summary.stats->count >= 4 &&
           summary.stats->max > summary.stats->min;
}

/// A relative error that two tensors must have at least, whatever the order of their elements.
double leastError(const Statistics& a, const Statistics& b) {
    return std::hypot(a.mean - b.mean, a.deviation - b.deviation) / std::hypot(a.mean, a.deviation);
}

/// Given other values than its own, a loop may never end. This leaves it room for a few times A's whole run so far.
std::int64_t stepAllowance(const Pass& pass, std::span<const ValueId> results) {
    std::int64_t recorded = 0;
    for (const ValueId id : results) {
        recorded =
            id != noValue ? std::max(recorded, pass.recording->step(pass.graph->value(id), pass.frames)) : recorded;
    }
    return 4 * recorded + 2000;
}

/// The outputs are absent if the graph fails, or has not ended after `mostSteps`.
Values runQuietly(const Graph& graph, const std::map<const ValueInfo*, Value>& given, std::int64_t mostSteps) {
    try {
        TensorCache cache(std::nullopt);
        Machine machine(graph, given, cache, 0);
        for (std::int64_t steps = 0; !machine.isFinished() && steps < mostSteps; ++steps) {
            throwIfCancelled();
            machine.step();
        }
        return machine.isFinished() ? cache.get(machine.results()) : Values(graph.outputs.size());
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled) {
            throw;
        }
        return Values(graph.outputs.size());  // B's values need not suit A's nodes.
    }
}

std::vector<ValueId> unpairedOutputs(const Pass& pass, const Region& region, ValueId root,
                                     const std::function<bool(ValueId)>& isFree) {
    std::vector<ValueId> ids;
    for (const NodeId node : region.nodes) {
        std::ranges::copy_if(pass.graph->nodes[node].outputs, std::back_inserter(ids), [&](ValueId id) {
            return id != noValue && id != root && pass.roles[id] == Role::Data && isFree(id) && pass.summary(id);
        });
    }
    ids.resize(std::min(ids.size(), guessWindow));
    return ids;
}

}  // namespace

Value Experiment::run() const {
    std::map<const ValueInfo*, Value> values;
    for (const auto& [id, value] : given) {
        values[&cut.graph.value(id)] = value;
    }
    return runQuietly(cut.graph, values, mostSteps).front();
}

Alignment::Alignment(Pass a, Pass b, std::optional<ElementTolerance> tolerance)
    : a_(std::move(a)),
      b_(std::move(b)),
      tolerance_(tolerance),
      links_(a_.graph->values.size()),
      recomputed_(links_.size()),
      anchors_(links_.size()),
      partners_(b_.graph->values.size(), noValue) {}

Region Alignment::regionA(ValueId id) const {
    return a_.region(id, [this](ValueId input) { return links_[input].has_value(); });
}

Region Alignment::regionB(ValueId id) const {
    return b_.region(id, [this](ValueId input) { return partners_[input] != noValue; });
}

Precision Alignment::precision(ValueId a, ValueId b) const {
    const auto isPairedInA = [this](ValueId id) { return links_[id].has_value(); };
    const auto isPairedInB = [this](ValueId id) { return partners_[id] != noValue; };
    return precisionOf(a_, a_.region(a, isPairedInA, precisionReach), b_, b_.region(b, isPairedInB, precisionReach), b);
}

bool Alignment::isWithin(const Difference& difference, const Precision& precision, double limit) const {
    return tolerance_ ? std::isfinite(difference.relative) && difference.outside == 0
                      : precision.explains(difference, limit);
}

bool Alignment::passes(const Link& link, const std::optional<Difference>& difference) const {
    if (!difference || difference->relative == 0) {
        return difference.has_value();
    }
    const Precision bound = precision(link.a, link.b);
    return isWithin(*difference, bound, bound.tolerance());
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

std::vector<LineUp> Alignment::lineUpsOf(const ValueSummary& a, ValueId b) const {
    const std::shared_ptr<const ValueSummary> other = b_.summary(b);
    if (!other || a.kind != ValueKind::Tensor || other->kind != ValueKind::Tensor) {
        return {};
    }
    std::vector<LineUp> all = lineUps(a.shape, other->shape);
    if (!all.empty() && isFloat(a.dtype) && isInteger(other->dtype) && bitWidth(other->dtype) <= 16) {
        const std::optional<kernels::Quantization> quantization = quantizationOf(b_, b);
        std::ranges::for_each(all, [&](LineUp& lineUp) { lineUp.dequantize = quantization; });
    }
    return all;
}

bool Alignment::link(ValueId a, ValueId b, MatchedBy how) {
    if (a == noValue || b == noValue || links_[a] ||
        (partners_[b] != noValue && how != MatchedBy::Output && how != MatchedBy::Map)) {
        return false;
    }
    const Value first = a_.value(a);
    const Value second = b_.value(b);
    if (first.isAbsent() || second.isAbsent()) {
        return false;
    }
    Link link{a, b, how};
    const std::vector<LineUp> options =
        first.isTensor() ? lineUpsOf({ValueKind::Tensor, first.tensor().dtype(), first.tensor().shape()}, b)
                         : std::vector<LineUp>();
    // If none of the ways fits, the tensor is wrong and the likeliest way stands.
    link.lineUp = options.empty() ? LineUp() : options.front();
    link.total = measure(first, link.lineUp(second), tolerance_);
    for (std::size_t i = 1; i < options.size() && link.total.relative > 0.01; ++i) {
        if (const Difference total = measure(first, options[i](second), tolerance_);
            total.relative < link.total.relative / 2) {
            link.lineUp = options[i];
            link.total = total;
        }
    }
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

Value Alignment::inTypeOf(ValueId a, const Value& value) const {
    const std::shared_ptr<const ValueSummary> own = a_.summary(a);
    const auto isReal = [](DType type) { return isFloat(type) || isInteger(type) || type == DType::Bool; };
    return own && value.isTensor() && isReal(own->dtype) && isReal(value.tensor().dtype())
               ? convert(value.tensor(), own->dtype)
               : value;
}

Value Alignment::hybrid(ValueId id) const {
    if (const Link* link = linkOfA(id); link != nullptr && link->total.relative > 0) {
        return inTypeOf(id, linedUp(*link));
    }
    return recomputed_[id] && !links_[id] ? *recomputed_[id] : a_.value(id);
}

Values Alignment::rerun(NodeId node, const Overrides& overrides) const {
    const Subgraph cut = cutSubgraph(*a_.graph, {&node, 1}, a_.graph->nodes[node].outputs);
    std::map<const ValueInfo*, Value> given;
    for (ValueId id = 0; id < std::ssize(cut.original); ++id) {
        if (cut.graph.value(id).producer == noNode) {
            const auto found = overrides.find(cut.original[id]);
            given[&cut.graph.value(id)] = found != overrides.end() ? found->second : hybrid(cut.original[id]);
        }
    }
    return runQuietly(cut.graph, given, stepAllowance(a_, a_.graph->nodes[node].outputs));
}

Experiment Alignment::experiment(ValueId a) const {
    Experiment experiment{cutSubgraph(*a_.graph, regionA(a).nodes, {&a, 1})};
    experiment.mostSteps = stepAllowance(a_, {&a, 1});
    for (ValueId id = 0; id < std::ssize(experiment.cut.original); ++id) {
        if (experiment.cut.graph.value(id).producer == noNode) {
            experiment.given[id] = hybrid(experiment.cut.original[id]);
            if (a_.roles[experiment.cut.original[id]] == Role::Stored) {
                experiment.weights.insert(id);
            }
        }
    }
    return experiment;
}

void Alignment::solve(bool search) {
    for (NodeId id = 0; id < std::ssize(a_.graph->nodes); ++id) {
        stale_.insert(stale_.end(), id);
    }
    sweep(search);

    for (const Node& node : search ? std::span(a_.graph->nodes) : std::span<const Node>()) {
        for (const ValueId id : node.outputs) {
            if (id != noValue && links_[id] && !isExact(*links_[id]) && dropIfMisnamed(*links_[id])) {
                sweep(true);
            }
        }
    }
    int faults = 0;
    for (const Node& node : search ? std::span(a_.graph->nodes) : std::span<const Node>()) {
        for (const ValueId id : node.outputs) {
            for (; id != noValue && links_[id] && faults < mostFaults && narrow(*links_[id]); ++faults) {
                sweep(true);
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

void Alignment::sweep(bool search) {
    // One pass forwards, which also ends in a graph with a cycle.
    for (auto next = stale_.begin(); next != stale_.end(); ++next) {
        throwIfCancelled();
        visit(*next, search);
    }
    stale_.clear();
}

void Alignment::visit(NodeId id, bool search) {
    const Node& node = a_.graph->nodes[id];
    std::vector<ValueId> anchors;
    bool isAsRecorded = true;
    for (const ValueId input : node.dependencies()) {
        isAsRecorded &= links_[input] ? links_[input]->total.relative == 0 : !recomputed_[input];
        if (a_.roles[input] == Role::Data) {
            std::ranges::copy_if(anchors_[input], std::back_inserter(anchors),
                                 [&](ValueId b) { return std::ranges::count(anchors, b) == 0; });
        }
    }
    std::ranges::sort(anchors, std::greater(), [this](ValueId b) { return b_.graph->value(b).producer; });
    anchors.resize(std::min(anchors.size(), mostAnchors));

    // A random node would give other numbers if it ran again.
    isAsRecorded |= traitsOf(node).isRandom;
    const Values outputs = isAsRecorded ? Values() : rerun(id);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        const ValueId output = node.outputs[i];
        if (output == noValue) {
            continue;
        }
        if (std::optional<Link>& link = links_[output]) {
            link->local = isAsRecorded            ? link->total
                          : outputs[i].isAbsent() ? std::nullopt
                                                  : std::optional(measure(outputs[i], linedUp(*link), tolerance_));
            recomputed_[output].reset();
            continue;
        }
        recomputed_[output] = isAsRecorded ? std::nullopt : std::optional(outputs[i]);
        anchors_[output] = anchors;
        markStale(output);
        if (search && a_.roles[output] == Role::Data && a_.summary(output)) {
            const Value value = hybrid(output);
            if (std::optional<Link> found = findByValue(output, value, candidatesAfter(anchors));
                found && !nextNodeFitsBetter(*found, value)) {
                found->total = isAsRecorded ? *found->local : measure(a_.value(output), linedUp(*found), tolerance_);
                recomputed_[output].reset();
                add(*std::move(found));
            }
        }
    }
}

/// The unpaired data that B computes soonest from `starts`. Looking nowhere else keeps pairs in dependency order.
std::vector<ValueId> Alignment::candidatesAfter(const std::vector<ValueId>& starts) const {
    std::vector<ValueId> found = starts;
    for (std::size_t next = 0; next < found.size() && found.size() < mostCandidates; ++next) {
        for (const NodeId consumer : b_.graph->value(found[next]).consumers) {
            std::ranges::copy_if(b_.graph->nodes[consumer].outputs, std::back_inserter(found), [&](ValueId id) {
                return id != noValue && partners_[id] == noValue && b_.roles[id] == Role::Data &&
                       std::ranges::count(found, id) == 0;
            });
        }
    }
    found.erase(found.begin(), found.begin() + std::ssize(starts));
    return found;
}

std::optional<Link> Alignment::findByValue(ValueId a, const Value& value,
                                           const std::vector<ValueId>& candidates) const {
    const auto hasSize = [&](ValueId b) {
        return b_.summary(b) && elementCount(b_.summary(b)->shape) == value.tensor().size();
    };
    if (!value.isTensor() || std::ranges::none_of(candidates, hasSize)) {
        return std::nullopt;
    }
    const ValueSummary summary = summarize(value);
    if (!isTelling(summary)) {
        return std::nullopt;
    }
    std::optional<Link> best;
    for (const ValueId b : candidates) {
        const std::vector<LineUp> options = lineUpsOf(summary, b);
        if (options.empty() || !b_.summary(b)->stats) {
            continue;
        }
        const double least = options[0].dequantize ? 0 : leastError(*summary.stats, *b_.summary(b)->stats);
        if (!(least < 0.3) || (best && least > best->local->relative)) {
            continue;
        }
        const Precision bound = precision(a, b);
        for (const LineUp& lineUp :
             least <= bound.tolerance() || bound.bothQuantized ? options : std::vector<LineUp>()) {
            const Difference local = measure(value, lineUp(b_.value(b)), tolerance_);
            // Among copies of the same numbers the earliest is taken, unless a later one has the very shape.
            const bool isBetter =
                !best || local.relative < best->local->relative * 0.9 ||
                (local.relative <= best->local->relative * 1.1 && best->lineUp.shape && !lineUp.shape);
            if (bound.explains(local, bound.tolerance()) && isBetter) {
                best = Link{.a = a, .b = b, .how = MatchedBy::Values, .lineUp = lineUp, .local = local};
            }
        }
    }
    return best;
}

/// Under a coarse tolerance, a product can pass for the same product with its small bias added.
bool Alignment::nextNodeFitsBetter(const Link& link, const Value& value) const {
    const std::vector<NodeId>& consumers = a_.graph->value(link.a).consumers;
    if (link.local->relative < 1e-6 || consumers.size() != 1) {
        return false;
    }
    const Node& next = a_.graph->nodes[consumers[0]];
    const auto isReady = [&](ValueId id) {
        return a_.graph->value(id).producer <= a_.graph->value(link.a).producer || a_.roles[id] == Role::Stored;
    };
    if (next.outputs.size() != 1 || next.outputs[0] == noValue || links_[next.outputs[0]] ||
        !std::ranges::all_of(next.dependencies(), isReady)) {
        return false;
    }
    const std::shared_ptr<const ValueSummary> result = a_.summary(next.outputs[0]);
    return result && result->shape == value.tensor().shape() &&
           measure(rerun(consumers[0]).front(), linedUp(link)).relative < link.local->relative * 0.9;
}

/// A converter that folds a scale into a convolution may leave the old name on the new tensor. A wrong tensor fits the
/// nodes after it and not those before; a misnamed one fits neither.
bool Alignment::dropIfMisnamed(const Link& link) {
    if (link.how != MatchedBy::Name || passes(link, link.local)) {
        return false;
    }
    const auto familiesAfter = [](const Pass& pass, ValueId id) {
        std::set<Family> families;
        std::ranges::for_each(pass.graph->value(id).consumers,
                              [&](NodeId node) { families.insert(familyOf(pass.graph->nodes[node])); });
        return families;
    };
    const std::vector<NodeId>& consumers = a_.graph->value(link.a).consumers;
    const auto fails = [this](ValueId id) {
        return id != noValue && links_[id] && !passes(*links_[id], links_[id]->local);
    };
    const bool fitsNeither = consumers.size() == 1 &&
                             std::ranges::any_of(a_.graph->nodes[consumers[0]].outputs, fails) &&
                             familiesAfter(a_, link.a) != familiesAfter(b_, link.b);
    if (!fitsNeither && !explainsWhatFollows(link.a, experiment(link.a).run(), {})) {
        return false;
    }
    const ValueId a = link.a;
    partners_[link.b] = noValue;
    links_[a].reset();
    markStale(a);
    return true;
}

/// A wrong value resembles nothing, so it is paired by the part that it plays: B's value b stands for A's value a if
/// A's next nodes, given b, arrive at what B has. The earliest such pair in a region is closest to the fault.
bool Alignment::narrow(const Link& link) {
    const std::vector<ValueId> inA =
        unpairedOutputs(a_, regionA(link.a), link.a, [this](ValueId id) { return !links_[id]; });
    const std::vector<ValueId> inB =
        unpairedOutputs(b_, regionB(link.b), link.b, [this](ValueId id) { return partners_[id] == noValue; });
    if (isExact(link) && std::min(inA.size(), inB.size()) < lostTrail) {
        return false;
    }
    int guesses = 0;
    for (std::size_t sum = 0; sum < inA.size() + inB.size(); ++sum) {
        for (std::size_t i = sum < inB.size() ? 0 : sum + 1 - inB.size(); i <= sum && i < inA.size(); ++i) {
            const ValueId a = inA[i];
            const ValueId b = inB[sum - i];
            if (isAboutToBeClipped(*a_.graph, a) && isInteger(precision(a, b).activations)) {
                continue;
            }
            std::vector<LineUp> options = lineUpsOf(*a_.summary(a), b);
            if (options.empty() && familyOf(*a_.producer(a)) == familyOf(*b_.producer(b)) &&
                a_.summary(a)->shape.size() == b_.summary(b)->shape.size()) {
                options.emplace_back();  // The fault may have changed the shape.
            }
            for (const LineUp& lineUp : options) {
                Link guess{.a = a, .b = b, .how = MatchedBy::Structure, .lineUp = lineUp};
                if (++guesses > mostGuesses) {
                    return false;
                }
                if (explainsWhatFollows(a, inTypeOf(a, linedUp(guess)), candidatesAfter({b}))) {
                    guess.b = lastCopyOf(a, b);
                    guess.total = measure(a_.value(a), linedUp(guess), tolerance_);
                    add(std::move(guess));
                    return true;
                }
            }
        }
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
    const bool isIdle = copy != noValue && partners_[copy] == noValue && b_.summary(copy) &&
                        b_.summary(copy)->shape == b_.summary(b)->shape &&
                        measure(b_.value(b), b_.value(copy)).relative == 0 &&
                        std::ranges::none_of(a_.graph->value(a).consumers, isNextInA);
    return isIdle ? copy : b;
}

/// Whether A's next nodes, with `value` for `a`, come much closer to a pair than they do now, or reach a candidate.
bool Alignment::explainsWhatFollows(ValueId a, const Value& value, const std::vector<ValueId>& candidates) const {
    if (value.isAbsent() || measure(hybrid(a), value).relative <= plainRounding) {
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
                const Difference now = measure(outputs[i], linedUp(*link), tolerance_);
                if ((!link->local ||
                     (link->local->relative > plainRounding && now.relative < link->local->relative / 4)) &&
                    passes(*link, now)) {
                    return true;
                }
                if (link->how != MatchedBy::Name || passes(*link, link->local)) {
                    continue;  // Otherwise its name may mislead too.
                }
            } else if (!isPlumbing(node) && findByValue(output, outputs[i], candidates)) {
                return true;  // Any two tensors agree after the same reshape, so that would prove nothing.
            }
            overrides[output] = outputs[i];
            waiting.insert(a_.graph->value(output).consumers.begin(), a_.graph->value(output).consumers.end());
        }
    }
    return false;
}

}  // namespace graphstep::compare

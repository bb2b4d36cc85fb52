#include "executors/debugger/machine.h"

#include <algorithm>
#include <chrono>

#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "executors/debugger/fold.h"
#include "executors/ops/control_adapter.h"
#include "executors/ops/op_table.h"

namespace graphstep {
namespace {

const void* keyOf(const ValueInfo& info) {
    return info.weight ? static_cast<const void*>(info.weight.get()) : &info;
}

/// Gives exactly one value for each of the node's outputs.
Values fitOutputs(const Node& node, Values outputs) {
    outputs.resize(node.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (node.outputs[i] == noValue) {
            outputs[i] = {};
        } else if (outputs[i].isAbsent()) {
            fail(ErrorKind::InvalidValue, "the node names an output {}, which the operator does not give", i);
        }
    }
    return outputs;
}

void dropUnnamed(const Node& node, Slots& outputs) {
    outputs.resize(node.outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (node.outputs[i] == noValue) {
            outputs[i] = nullptr;
        }
    }
}

}  // namespace

Machine::Machine(const Graph& graph, const std::map<const ValueInfo*, Value>& given, TensorCache& cache,
                 std::uint64_t seed, Variables variables)
    : graph_(graph),
      cache_(cache),
      seed_(seed),
      initialVariables_(std::move(variables)),
      root_(std::make_shared<const Activation>(Activation{.graph = &graph})) {
    std::map<const ValueInfo*, Value> weights;
    for (const auto& [info, value] : given) {
        const SlotPointer& slot = given_[keyOf(*info)] = cache.keep(value);
        slot->source = info;
        if (info->weight) {
            weights.emplace_hint(weights.end(), info, value);
        }
    }
    givenWeights_ = std::make_shared<const std::map<const ValueInfo*, Value>>(std::move(weights));
    rewind();
}

void Machine::rewind() {
    frames_.clear();
    edited_.clear();
    loopWeights_.clear();
    variables_ = initialVariables_;
    steps_ = unseenSteps_ = 0;
    push(root_, {});
}

Position Machine::position() const {
    const Frame& frame = frames_.back();
    const std::vector<Node>& nodes = frame.activation->graph->nodes;
    return {frame.activation, frame.next < std::ssize(nodes) ? &nodes[frame.next] : nullptr, !frame.control};
}

double Machine::fractionDone() const {
    return graph_.nodes.empty() ? 1 : double(frames_.front().next) / double(graph_.nodes.size());
}

SlotPointer Machine::storedSlot(const ValueInfo& info) {
    for (const auto* slots : {&edited_, &given_}) {
        if (const auto found = slots->find(keyOf(info)); found != slots->end()) {
            return found->second;
        }
    }
    if (std::optional<Value> lent = lender_ ? lender_(info) : std::nullopt) {
        return cache_.keep(*std::move(lent));
    }
    if (!info.weight) {
        return nullptr;
    }
    SlotPointer slot = cache_.weight(info);
    if (frames_.back().activation->innermostIteration()) {
        loopWeights_.emplace(info.weight.get(), slot);
    }
    return slot;
}

SlotPointer Machine::slotOf(Frame& frame, ValueId id) {
    if (id != noValue && !frame.slots[id]) {
        frame.slots[id] = storedSlot(frame.activation->graph->value(id));
    }
    return id != noValue ? frame.slots[id] : nullptr;
}

Slots Machine::slotsOf(const std::vector<ValueId>& ids) {
    Frame& frame = frames_.back();
    const Graph& graph = *frame.activation->graph;
    Slots slots;
    slots.reserve(ids.size());
    for (const ValueId id : ids) {
        slots.push_back(slotOf(frame, id));
        // A body's input or capture is empty when a caller skips it; any other empty value is a fault of the graph.
        if (!slots.back() && id != noValue &&
            std::ranges::count(graph.inputs, id) + std::ranges::count(graph.captures, id) == 0) {
            fail(ErrorKind::InvalidValue, "'{}' has no value: nothing before this point computes it",
                 graph.value(id).name());
        }
    }
    return slots;
}

Slots Machine::results() {
    return slotsOf(graph_.outputs);
}

Event Machine::step() {
    const Position at = position();
    try {
        Event event = move(at);
        commit(event);
        return event;
    } catch (const std::exception& exception) {
        if (at.isNodeStart) {
            frames_.back().control.reset();
        }
        if (const auto* error = dynamic_cast<const Error*>(&exception)) {
            throw error->within(at.describe());
        }
        const bool isMemory = dynamic_cast<const std::bad_alloc*>(&exception) != nullptr;
        throw Error(isMemory ? ErrorKind::Limit : ErrorKind::InvalidValue,
                    isMemory ? "out of memory" : exception.what(), at.describe());
    }
}

Event Machine::move(const Position& at) {
    if (!at.isNodeStart) {
        return resumeControl(at);
    }
    const Node& node = *at.node;
    const OpEntry* entry = findOperator(node);
    if (entry == nullptr) {
        const std::vector<std::string> parts = unreadParts(node);
        throw Error(ErrorKind::Unsupported,
                    parts.empty() ? "the operator is not supported" : "graphstep does not read " + join(parts, "; "));
    }
    if (entry->control != nullptr) {
        startControl(node, *entry);
        return resumeControl(at);
    }
    if (entry->run != nullptr) {
        return execute(at, *entry, slotsOf(node.inputs));
    }
    const SlotPointer stored = node.outputs.size() == 1 && node.outputs[0] != noValue
                                   ? storedSlot(at.activation->graph->value(node.outputs[0]))
                                   : nullptr;
    if (!stored) {
        fail(ErrorKind::InvalidValue, "the constant has no value");
    }
    static_cast<void>(cache_.get(stored.get()));  // A weight that cannot be read fails here, at its own node.
    return {.position = at, .outputs = {stored}};
}

Event Machine::execute(const Position& at, const OpEntry& entry, Slots inputs) {
    const Node& node = *at.node;
    const Graph& graph = *at.activation->graph;
    const std::uint64_t seed = (seed_ + 1) * 0x9e3779b97f4a7c15 + stepsTaken();
    const Values values = cache_.get(inputs);

    startThreads();
    const auto start = std::chrono::steady_clock::now();
    Values outputs = entry.run(OpCall(graph, node, values, seed, entry.stateful ? &variables_ : nullptr));
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;

    Computation again;
    if (!entry.stateful) {
        again = [&graph, &node, run = entry.run, seed](std::span<const Value> given) {
            return fitOutputs(node, run(OpCall(graph, node, given, seed)));
        };
    }
    Slots slots = cache_.record(inputs, fitOutputs(node, std::move(outputs)), std::move(again));
    for (const SlotPointer& slot : slots) {
        slot->step = steps_;
        slot->isComputed = !node.isConstant;
    }
    dropUnnamed(node, slots);
    return {.position = at, .inputs = std::move(inputs), .outputs = std::move(slots), .durationUs = elapsed.count()};
}

void Machine::startControl(const Node& node, const OpEntry& entry) {
    if (std::ssize(frames_) > 2 * limits::bodyNesting) {
        fail(ErrorKind::Limit, "calls are nested more than {} deep", 2 * limits::bodyNesting);
    }
    Slots inputs = slotsOf(node.inputs);
    std::vector<Slots> captures;
    for (const Body& body : node.bodies) {
        captures.push_back(slotsOf(body.captures));
    }
    // A function needs no value to be called, and reading them here would load all its weights at once.
    const Values values = node.callsFunction ? Values(inputs.size()) : cache_.get(inputs);
    std::pair<const Node*, std::string> signature{&node, {}};
    for (const Value& value : values) {
        signature.second += describe(value);
    }
    const auto known = expansionPlans_.find(signature);
    ControlPlan plan = known != expansionPlans_.end()
                           ? known->second
                           : entry.control->plan(OpCall(*frames_.back().activation->graph, node, values));
    if (const auto* call = std::get_if<CallPlan>(&plan);
        call != nullptr && call->expansion && known == expansionPlans_.end()) {
        expansionPlans_.emplace(std::move(signature), *call);
        expansions_.push_back(call->expansion);
    }
    frames_.back().control.emplace(node, std::move(plan), std::move(inputs), std::move(captures));
}

Event Machine::resumeControl(const Position& at) {
    const ControlRun& control = *frames_.back().control;
    if (std::optional<ControlRun::Entry> entry = control.next(cache_)) {
        Activation entered{at.activation,          entry->graph,     at.node,
                           std::move(entry->role), entry->iteration, at.activation->depth + 1};
        return {.position = at,
                .entered = std::make_shared<const Activation>(std::move(entered)),
                .outputs = std::move(entry->bound)};
    }
    Slots outputs = control.outputs(cache_);
    dropUnnamed(*at.node, outputs);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (!outputs[i] && at.node->outputs[i] != noValue) {
            fail(ErrorKind::InvalidValue, "its body gives no value for output {}", i);
        }
    }
    return {.position = at, .inputs = control.inputs(), .outputs = std::move(outputs)};
}

Event Machine::supply(const Values& outputs) {
    Event event{.position = position(), .inputs = slotsOf(position().node->inputs), .isSupplied = true};
    event.outputs = cache_.record(event.inputs, fitOutputs(event.node(), outputs), {});
    for (const SlotPointer& slot : event.outputs) {
        slot->step = steps_;
    }
    dropUnnamed(event.node(), event.outputs);
    commit(event);
    return event;
}

Event Machine::fold(std::int64_t mostMoves, const std::string& whenEndless, std::string& stoppedAt) {
    const Position at = position();
    const Graph& graph = *at.activation->graph;
    const Node& node = *at.node;
    const auto fold = std::make_shared<Fold>(Fold{.step = steps_, .before = circumstances()});
    const Slots operands = slotsOf(node.dependencies());
    const auto start = std::chrono::steady_clock::now();
    LoneRun run(graph, node, cache_.get(operands), fold->before);
    try {
        for (; !run.machine().isFinished(); ++fold->moves) {
            if (fold->moves >= mostMoves) {
                throw Error(ErrorKind::Limit, whenEndless);
            }
            run.step();
        }
    } catch (const Error&) {
        stoppedAt = run.machine().position().node->name;
        throw;
    }
    const std::chrono::duration<double, std::micro> elapsed = std::chrono::steady_clock::now() - start;
    fold->after = run.machine().circumstances();
    fold->passes = run.passes();

    Slots slots = cache_.record(operands, run.finish(), [&graph, &node, fold](std::span<const Value> given) {
        return LoneRun(graph, node, given, fold->before).finish();
    });
    for (const SlotPointer& slot : slots) {
        slot->step = steps_;
        slot->isComputed = true;
        slot->weightDistance = -1;
    }
    dropUnnamed(node, slots);
    Event event{.position = at,
                .inputs = slotsOf(node.inputs),
                .outputs = std::move(slots),
                .durationUs = elapsed.count(),
                .fold = fold};
    commit(event);
    return event;
}

void Machine::repeat(const Event& event) {
    const OpEntry* entry = event.isSupplied || event.fold ? nullptr : findOperator(event.node());
    if (entry != nullptr && entry->stateful) {
        entry->run(OpCall(event.graph(), event.node(), cache_.get(event.inputs), 0, &variables_));
    } else if (!event.isStep() && event.position.isNodeStart) {
        startControl(event.node(), *findOperator(event.node()));
    }
    commit(event);
}

void Machine::push(ActivationPointer activation, const Slots& bound) {
    const Graph& graph = *activation->graph;
    Frame frame{std::move(activation), Slots(graph.values.size()), std::vector<bool>(graph.values.size())};
    for (std::size_t i = 0; i < bound.size(); ++i) {
        frame.slots[i < graph.inputs.size() ? graph.inputs[i] : graph.captures[i - graph.inputs.size()]] = bound[i];
    }
    for (const ValueId id : graph.outputs) {
        if (id != noValue) {
            frame.isResult[id] = true;
        }
    }
    frames_.push_back(std::move(frame));
}

void Machine::commit(const Event& event) {
    if (event.isStep()) {
        Frame& frame = frames_.back();
        const Node& node = event.node();
        const auto isReadLater = [&](ValueId id) {
            const std::vector<NodeId>& consumers = event.graph().value(id).consumers;
            return frame.isResult[id] || (!consumers.empty() && consumers.back() > frame.next);
        };
        for (const ValueId id : node.dependencies()) {
            if (!isReadLater(id)) {
                frame.slots[id] = nullptr;
            }
        }
        for (std::size_t i = 0; i < node.outputs.size(); ++i) {
            if (node.outputs[i] != noValue && isReadLater(node.outputs[i])) {
                frame.slots[node.outputs[i]] = event.outputs[i];
            }
        }
        if (frame.control && frame.control->isLoop() && !frame.activation->innermostIteration()) {
            loopWeights_.clear();
        }
        frame.control.reset();
        ++frame.next;
        ++steps_;
        if (event.fold) {
            unseenSteps_ = event.fold->after.steps - steps_;
            variables_ = event.fold->after.variables;
        }
    } else {
        push(event.entered, event.outputs);
    }
    if (frames_.size() > 1 && position().node == nullptr) {
        Slots results;
        for (const ValueId id : frames_.back().activation->graph->outputs) {
            results.push_back(slotOf(frames_.back(), id));
        }
        frames_.pop_back();
        frames_.back().control->accept(std::move(results));
    }
}

std::vector<Binding> Machine::replace(const Slot* old, const SlotPointer& replacement) {
    const auto swap = [&](SlotPointer& held) {
        for (const Slot* link = held.get(); link != nullptr; link = link->passedFrom) {
            if (link == old) {
                held = replacement;
                return true;
            }
        }
        return false;
    };
    std::vector<Binding> places;
    for (Frame& frame : frames_) {
        for (ValueId id = 0; id < std::ssize(frame.slots); ++id) {
            if (swap(frame.slots[id])) {
                places.push_back({frame.activation, id, replacement});
            }
        }
        if (frame.control) {
            frame.control->forEachSlot(swap);
        }
    }
    if (old->source != nullptr && storedSlot(*old->source).get() == old) {
        edited_[keyOf(*old->source)] = replacement;
    }
    return places;
}

void Machine::listLive(std::vector<Slot*>& live) {
    const auto add = [&](SlotPointer& slot) {
        if (slot) {
            live.push_back(slot.get());
        }
    };
    for (Frame& frame : frames_) {
        std::ranges::for_each(frame.slots, add);
        if (frame.control) {
            frame.control->forEachSlot(add);
        }
    }
    for (auto& [weight, slot] : loopWeights_) {
        add(slot);
    }
}

Values evaluate(const Graph& graph, const std::map<const ValueInfo*, Value>& given, std::uint64_t seed) {
    TensorCache cache(std::nullopt);
    Machine machine(graph, given, cache, seed);
    while (!machine.isFinished()) {
        throwIfCancelled();
        machine.step();
    }
    return cache.get(machine.results());
}

}  // namespace graphstep

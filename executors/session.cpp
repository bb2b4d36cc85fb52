#include "executors/session.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "executors/debugger/fold.h"
#include "executors/debugger/non_finite.h"
#include "executors/debugger/step_log.h"
#include "executors/debugger/stop_rules.h"
#include "executors/debugger/tracing.h"
#include "executors/inputs/conversion.h"

namespace graphstep {
namespace {

/// So that a loop that never ends is noticed. A headless run has no such limit.
constexpr std::int64_t mostMoves = 4'000'000;
/// However small the budget, a short loop can be stepped through.
constexpr std::int64_t leastLogBytes = std::int64_t{16} << 20;

std::string tooManySteps() {
    return text("the limit of {} steps for debugging and comparing; 'graphstep run' has none",
                groupedDigits(mostMoves));
}

/// Makes work stop when `control` is paused. Without one, the caller's own CancellationScope stays in force.
class PauseScope {
public:
    explicit PauseScope(const RunControl* control) {
        if (control != nullptr) {
            scope_.emplace(&control->pause);
        }
    }

private:
    std::optional<CancellationScope> scope_;
};

/// One run from its first node: the machine at its far end, and the log of how it got there.
struct Run {
    struct Edit {
        std::size_t moment;
        const Slot* old;
        SlotPointer replacement;
    };

    Run(const Model& model, const BoundInputs& inputs, std::int64_t budget, std::uint64_t seed, Variables variables)
        : cache(budget), machine(model.graph, inputs.values, cache, seed, std::move(variables)), log(model.graph) {
        cache.setLiveSet([this](std::vector<Slot*>& live) { machine.listLive(live); });
        for (ValueId id = 0; id < std::ssize(model.graph.values); ++id) {
            if (inputs.values.contains(&model.graph.value(id))) {
                bind({machine.position().activation, id, machine.storedSlot(model.graph.value(id))});
            }
        }
    }

    void bind(Binding binding) {
        cache.summary(*binding.slot);
        log.bind(std::move(binding));
    }

    void append(Event event, bool summarizesWeights) {
        for (const SlotPointer& slot : event.outputs) {
            if (slot && slot->root().isResident && (summarizesWeights || slot->root().weightDistance != 0)) {
                cache.summary(*slot);
            }
        }
        if (event.fold) {
            folds[&event.node()] = event.fold.get();
            foldedMoves += event.fold->moves - 1;
        }
        log.append(std::move(event));
        cache.setOverhead(log.loopBytes());
        cache.settle();
    }

    /// Brings the machine back to `moment` and forgets what came after.
    void truncate(std::size_t moment) {
        if (moment == log.end()) {
            return;
        }
        const CancellationScope uninterrupted(nullptr);
        for (std::size_t at = moment; at < log.end(); ++at) {
            if (const Event& event = log.event(at); event.fold) {
                folds.erase(&event.node());
                foldedMoves -= event.fold->moves - 1;
            }
        }
        log.truncate(moment);
        cache.setOverhead(log.loopBytes());
        std::erase_if(edits, [&](const Edit& edit) { return edit.moment > moment; });
        machine.rewind();
        auto edit = edits.begin();
        for (std::size_t at = 0; at <= moment; ++at) {
            for (; edit != edits.end() && edit->moment == at; ++edit) {
                machine.replace(edit->old, edit->replacement);
            }
            if (at < moment) {
                machine.repeat(log.event(at));
            }
        }
    }

    TensorCache cache;
    Machine machine;
    StepLog log;
    std::vector<Edit> edits;
    std::unordered_map<const Node*, const Fold*> folds;
    std::int64_t foldedMoves = 0;  ///< Those that the log does not count.
    /// The log and the cache as they were before the latest node of the main graph that was begun.
    std::size_t momentAtNode = 0;
    std::size_t slotsAtNode = 0;
};

}  // namespace

struct Session::State {
    ModelPointer model;
    BoundInputs inputs;
    SessionOptions options;
    std::uint64_t seed = 0;
    Variables variables;
    std::vector<Breakpoint> breakpoints;
    std::unique_ptr<Run> run;
    std::size_t moment = 0;  ///< The cursor.
    Stop stop;
    std::string stoppedInFold;

    void start() {
        run = std::make_unique<Run>(*model, inputs, options.memoryBudget, seed, variables);
        moment = 0;
        stop = {};
        if (!isStoppable(position())) {
            stop = forward([](const Position&) { return true; }, nullptr, {});
        }
        if (stop.reason == StopReason::Step || stop.reason == StopReason::Start) {
            stop = arrival(StopReason::Start);
        }
    }

    [[nodiscard]] Position positionAt(std::size_t at) const {
        return at < run->log.end() ? run->log.event(at).position : run->machine.position();
    }
    [[nodiscard]] Position position() const { return positionAt(moment); }

    [[nodiscard]] bool isStoppable(const Position& at) const {
        return at.isNodeStart && !(options.stepOverConstants && at.node != nullptr && at.node->isConstant);
    }

    [[nodiscard]] Stop arrival(StopReason reason) const {
        const Node* node = position().node;
        return node != nullptr ? Stop{reason, node->name} : Stop{StopReason::Finished};
    }

    /// Runs the machine for one move. It may first go back to the start of a node, to fold that.
    Event nextEvent() {
        const std::int64_t room =
            options.foldsLongLoops ? options.memoryBudget / 4 : std::max(options.memoryBudget / 4 * 3, leastLogBytes);
        const auto movesLeft = [&] { return mostMoves - std::int64_t(moment) - run->foldedMoves; };
        const auto fold = [&] { return run->machine.fold(movesLeft(), tooManySteps(), stoppedInFold); };
        if (movesLeft() <= 0) {
            throw Error(ErrorKind::Limit, tooManySteps());
        }
        const Position at = run->machine.position();
        if (at.activation->depth == 0 && at.isNodeStart) {
            run->momentAtNode = moment;
            run->slotsAtNode = run->cache.slotCount();
            return !run->folds.empty() && mayLoop(*at.node) ? fold() : run->machine.step();
        }
        if (run->log.loopBytes() <= room) {
            return run->machine.step();
        }
        if (!options.foldsLongLoops || !run->edits.empty()) {
            fail(ErrorKind::Limit,
                 "the memory budget is full after {} steps; 'graphstep debug --memory' sets it, and 'graphstep run' "
                 "has no limit",
                 groupedDigits(run->log.stepsBefore(moment)));
        }
        run->truncate(moment = run->momentAtNode);
        run->cache.forgetAfter(run->slotsAtNode);
        return fold();
    }

    /// Makes one move, running the machine only at the end of the log.
    const Event& move(RunControl* control) {
        throwIfCancelled();
        if (moment == run->log.end()) {
            run->append(nextEvent(), options.summarizesWeights);
            if (const Event& event = run->log.event(moment); control != nullptr && control->onStep && event.isStep()) {
                control->onStep(event.node(), run->machine.fractionDone());
            }
        }
        return run->log.event(moment++);
    }

    Stop forward(const std::function<bool(const Position&)>& isGoal, RunControl* control,
                 std::span<const Breakpoint> active) {
        const PauseScope scope(control);
        std::optional<Stop> hit;
        try {
            for (Position at = position(); at.node != nullptr;) {
                const Event& event = move(control);
                at = position();
                if (!hit && event.isStep()) {
                    hit = stopAfter(active, event, run->cache);
                }
                if (!hit && at.node != nullptr && at.isNodeStart) {
                    hit = stopBefore(active, at);
                }
                // A hit at the end of a body waits for the next node, since the user cannot stand between bodies.
                if (at.isNodeStart && (hit || (isStoppable(at) && isGoal(at)))) {
                    break;
                }
            }
        } catch (const Error& error) {
            Stop failure = stopFor(error, position());
            failure.node = stoppedInFold.empty() ? failure.node : std::exchange(stoppedInFold, {});
            return hit.value_or(failure);
        }
        return hit.value_or(arrival(StopReason::Step));
    }

    Stop back() {
        for (std::size_t at = moment; at-- > 0;) {
            if (isStoppable(positionAt(at))) {
                moment = at;
                return arrival(StopReason::Step);
            }
        }
        return arrival(StopReason::Start);
    }

    [[nodiscard]] SlotPointer slotOf(const ValueInfo& info) const {
        if (const StepLog::Entry* entry = run->log.latest(info, moment)) {
            return entry->binding.slot;
        }
        return info.weight ? (inputs.values.contains(&info) ? run->machine.storedSlot(info) : run->cache.weight(info))
                           : nullptr;
    }

    [[nodiscard]] std::vector<const Graph*> graphs() const {
        std::vector<const Graph*> all = allGraphs(model->graph);
        for (const std::shared_ptr<const Graph>& expansion : run->machine.expansions()) {
            std::ranges::copy(allGraphs(*expansion), std::back_inserter(all));
        }
        return all;
    }

    /// Where a tensor lies, for recording a value that no step gave it.
    [[nodiscard]] Binding placeOf(const ValueInfo& info) const {
        if (const StepLog::Entry* entry = run->log.latest(info, moment)) {
            return entry->binding;
        }
        for (const Graph* graph : graphs()) {
            for (ValueId id = 0; id < std::ssize(graph->values); ++id) {
                if (&graph->value(id) == &info) {
                    return {std::make_shared<const Activation>(Activation{.graph = graph}), id};
                }
            }
        }
        fail(ErrorKind::InvalidInput, "'{}' is not a tensor of this model", info.name());
    }
};

Session::Session(ModelPointer model, const Feeds& feeds, SessionOptions options) {
    BoundInputs inputs = bindInputs(*model, feeds);
    state_ = std::make_unique<State>(State{std::move(model), std::move(inputs), options, feeds.seed});
    state_->variables = state_->inputs.variables;
    state_->start();
}

Session::~Session() = default;

const Model& Session::model() const {
    return *state_->model;
}

const BoundInputs& Session::inputs() const {
    return state_->inputs;
}

Stop Session::advance(Motion motion, RunControl* control) {
    State& state = *state_;
    const Position from = state.position();
    if (motion == Motion::Back) {
        return state.stop = state.back();
    }
    if (motion == Motion::Continue && state.stop.reason == StopReason::Start) {
        if (const std::optional<Stop> atFirstNode = stopBefore(state.breakpoints, from)) {
            return state.stop = *atFirstNode;
        }
    }
    const int depth = from.activation->depth;
    const int deepest = motion == Motion::Into   ? INT32_MAX
                        : motion == Motion::Over ? depth
                        : motion == Motion::Out  ? depth - 1
                                                 : -1;
    return state.stop = state.forward([&](const Position& at) { return at.activation->depth <= deepest; }, control,
                                      state.breakpoints);
}

Stop Session::runTo(const Node& node, RunControl* control) {
    std::vector<Breakpoint> active = state_->breakpoints;
    active.insert(active.begin(), {.node = node.name});
    Stop stop = state_->forward([](const Position&) { return false; }, control, active);
    const bool hasArrived = stop.reason == StopReason::Breakpoint && stop.node == node.name;
    return state_->stop = hasArrived ? state_->arrival(StopReason::Step) : stop;
}

Stop Session::seek(std::int64_t steps) {
    State& state = *state_;
    steps = std::clamp<std::int64_t>(steps, 0, stepCount());
    state.moment = steps < stepCount() ? state.run->log.eventOfStep(steps) : state.run->log.end();
    return state.stop = state.arrival(steps == 0 ? StopReason::Start : StopReason::Step);
}

void Session::restart() {
    // A run that was abandoned halfway leaves no half-updated state behind.
    if (state_->run->machine.isFinished()) {
        state_->variables = state_->run->machine.variables();
    }
    rewind();
}

void Session::rewind() {
    state_->start();
}

void Session::setBreakpoints(std::vector<Breakpoint> breakpoints) {
    state_->breakpoints = std::move(breakpoints);
}

SnapshotPointer Session::snapshot() const {
    const State& state = *state_;
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.model = state.model,
                                                        .stop = state.stop,
                                                        .cursor = cursor(),
                                                        .stepCount = stepCount(),
                                                        .graphs = state.run->log.progress(state.moment),
                                                        .synthetic = state.inputs.synthetic,
                                                        .expansions = state.run->machine.expansions()});
    const Position at = state.position();
    const Node* node = at.node;
    for (const Activation* level = at.activation.get(); level != nullptr;
         node = level->owner, level = level->parent.get()) {
        snapshot->stack.insert(snapshot->stack.begin(),
                               {level->graph, level->owner, level->role, level->iteration, node});
    }
    return snapshot;
}

std::int64_t Session::cursor() const {
    return state_->run->log.stepsBefore(state_->moment);
}

std::int64_t Session::stepCount() const {
    return state_->run->log.stepsBefore(state_->run->log.end());
}

StepRecord Session::step(std::int64_t index) const {
    if (index < 0 || index >= stepCount()) {
        fail(ErrorKind::InvalidInput, "there is no step {}: the run has {}", index, counted(stepCount(), "step"));
    }
    Run& run = *state_->run;
    return recordOf(run.log.event(run.log.eventOfStep(index)), run.cache);
}

const ValueInfo& Session::findValue(const std::string& name) const {
    const ValueInfo* best = nullptr;
    std::int64_t bestMoment = -2;
    std::vector<std::string> names;
    for (const Graph* graph : state_->graphs()) {
        for (ValueId id = 0; id < std::ssize(graph->values); ++id) {
            const ValueInfo& info = graph->value(id);
            names.insert(names.end(), info.names.begin(), info.names.end());
            // A capture is the outer tensor seen from inside, so the name means the outer one.
            if (std::ranges::count(info.names, name) > 0 && std::ranges::count(graph->captures, id) == 0) {
                const StepLog::Entry* entry = state_->run->log.latest(info, state_->moment);
                if (const std::int64_t moment = entry != nullptr ? std::int64_t(entry->moment) : -1;
                    moment > bestMoment) {
                    best = &info;
                    bestMoment = moment;
                }
            }
        }
    }
    if (best == nullptr) {
        fail(ErrorKind::InvalidInput, "there is no tensor '{}'{}", name, suggestion(name, names));
    }
    return *best;
}

Value Session::value(const ValueInfo& info) {
    return state_->run->cache.get(state_->slotOf(info).get());
}

std::vector<Occurrence> Session::occurrences(const ValueInfo& info) const {
    const StepLog& log = state_->run->log;
    std::vector<Occurrence> all;
    for (const StepLog::Entry& entry : log.history(info)) {
        all.push_back(
            {entry.binding.activation->frames(), log.stepsBefore(entry.moment), entry.binding.slot->root().summary});
    }
    return all;
}

Value Session::value(const ValueInfo& info, std::size_t occurrence) {
    const std::span<const StepLog::Entry> history = state_->run->log.history(info);
    return occurrence < history.size() ? state_->run->cache.get(history[occurrence].binding.slot.get()) : Value();
}

const Fold* Session::foldOf(const Node& node) const {
    const auto found = state_->run->folds.find(&node);
    return found != state_->run->folds.end() ? found->second : nullptr;
}

std::int64_t Session::stepsTaken() const {
    return state_->run->machine.stepsTaken();
}

void Session::shrinkCacheTo(std::int64_t bytes) {
    state_->run->cache.shrinkTo(bytes);
}

void Session::replace(const ValueInfo& info, const Tensor& tensor) {
    State& state = *state_;
    Run& run = *state.run;
    const SlotPointer old = state.slotOf(info);
    if (!old) {
        fail(ErrorKind::InvalidInput, "'{}' has no value yet; run past the node that computes it first", info.name());
    }
    const Tensor current = run.cache.get(old.get()).tensor();
    const SlotPointer replacement = run.cache.keep(
        conform(tensor, TypeInfo::of(current.dtype(), current.shape()), "the tensor '" + info.name() + "'"));
    replacement->source = &info;
    Binding place = state.placeOf(info);
    place.slot = replacement;

    run.truncate(state.moment);
    run.edits.push_back({state.moment, old.get(), replacement});
    run.bind(std::move(place));
    for (Binding& binding : run.machine.replace(old.get(), replacement)) {
        run.bind(std::move(binding));
    }
    state.stop = state.arrival(StopReason::Step);
}

Stop Session::supply(const Values& outputs) {
    State& state = *state_;
    const Position at = state.position();
    if (at.node == nullptr || !at.isNodeStart) {
        fail(ErrorKind::InvalidInput, "the run is not stopped before a node");
    }
    const Values fitted = conformOutputs(*at.activation->graph, *at.node, outputs);
    state.run->truncate(state.moment);
    state.run->append(state.run->machine.supply(fitted), state.options.summarizesWeights);
    return state.stop = state.forward([](const Position&) { return true; }, nullptr, {});
}

std::optional<Explanation> Session::explain(const ValueInfo& info) {
    Run& run = *state_->run;
    const SlotPointer slot = state_->slotOf(info);
    for (const NonFinite kind : {NonFinite::NaN, NonFinite::Inf}) {
        if (slot && holds(kind, *run.cache.summary(*slot))) {
            return explainOrigin(kind, *slot, run.log, run.cache);
        }
    }
    return std::nullopt;
}

void Session::exportTrace(const std::string& path, const TraceOptions& options, RunControl* control) {
    const PauseScope scope(control);
    State& state = *state_;
    Run& run = *state.run;
    TraceWriter trace(path, options, *state.model, namedInputs(*state.model, state.inputs), state.inputs.synthetic);
    const std::int64_t count = stepCount();
    for (std::int64_t index = 0; index < count; ++index) {
        throwIfCancelled();
        const Event& event = run.log.event(run.log.eventOfStep(index));
        traceStep(trace, event, run.cache);
        if (control != nullptr && control->onStep) {
            control->onStep(event.node(), double(index + 1) / double(count));
        }
    }
    // The trace ends where the log does, wherever the cursor is.
    const Node* next = run.machine.position().node;
    const bool isFinding = state.stop.reason > StopReason::Breakpoint && state.stop.reason != StopReason::Paused &&
                           state.moment == run.log.end();
    trace.finish(isFinding         ? state.stop
                 : next != nullptr ? Stop{StopReason::Paused, next->name}
                                   : Stop{StopReason::Finished});
}

}  // namespace graphstep

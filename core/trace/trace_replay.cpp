#include "core/trace/trace_replay.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parallel.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

const ValueInfo* among(const Graph& graph, const std::vector<ValueId>& ids, const std::string& valueName) {
    const auto found =
        std::ranges::find_if(ids, [&](ValueId id) { return id != noValue && graph.value(id).name() == valueName; });
    return found != ids.end() ? &graph.value(*found) : nullptr;
}

void requireSameNode(const StepRecord& step, const Graph& graph, const Node& node) {
    if (node.op != step.op) {
        fail(ErrorKind::InvalidInput, "'{}' is {} in the trace and {} in the model", step.node, step.op, node.op);
    }
    const auto nameOf = [&](ValueId id) { return id != noValue ? std::string_view(graph.value(id).name()) : ""; };
    if (!std::ranges::equal(step.inputs, node.inputs, {}, {}, nameOf)) {
        fail(ErrorKind::InvalidInput, "'{}' has other inputs in the trace than in the model", step.node);
    }
}

/// The levels of `step` whose nodes had begun with `previous`. That is all of them for a node that ends its bodies.
std::size_t levelsEntered(const StepRecord& previous, const StepRecord& step) {
    const auto [before, now] = std::ranges::mismatch(previous.frames, step.frames);
    const bool goesOn =
        before != previous.frames.end() && before->node == (now != step.frames.end() ? now->node : step.node);
    return std::size_t(now - step.frames.begin()) + (goesOn ? 1 : 0);
}

bool isSamePass(std::span<const StackFrame> a, std::span<const StackFrame> b) {
    return std::ranges::equal(a, b, [](const StackFrame& one, const StackFrame& other) {
        return one.graph == other.graph && one.owner == other.owner && one.iteration == other.iteration;
    });
}

}  // namespace

/// Finds nodes in constant time.
class TraceReplay::Names {
public:
    const Node& node(const Graph& graph, const std::string& nodeName) {
        const auto [index, isNew] = graphs_.try_emplace(&graph);
        for (std::size_t id = 0; isNew && id < graph.nodes.size(); ++id) {
            index->second[graph.nodes[id].name] = &graph.nodes[id];
        }
        const auto found = index->second.find(nodeName);
        if (found == index->second.end()) {
            fail(ErrorKind::InvalidInput, "the model has no node '{}'", nodeName);
        }
        return *found->second;
    }

private:
    std::unordered_map<const Graph*, std::unordered_map<std::string_view, const Node*>> graphs_;
};

TraceReplay::TraceReplay(std::shared_ptr<const SavedTrace> trace, ModelPointer model,
                         std::shared_ptr<const arrays::NpzReader> elements)
    : trace_(std::move(trace)),
      model_(std::move(model)),
      elements_(std::move(elements)),
      at_{std::ssize(trace_->steps)} {
    for (std::size_t i = 0; elements_ && i < elements_->keys().size(); ++i) {
        keys_[elements_->keys()[i]] = i;
    }
    std::unordered_map<std::string_view, const ValueInfo*> given;
    for (const Graph* graph : allGraphs(model_->graph)) {
        for (const ValueInfo& info : graph->values) {
            given.emplace(info.name(), &info);
        }
        for (const Node& node : graph->nodes) {
            for (const Body& body : node.bodies) {
                for (std::size_t i = 0; i < body.captures.size(); ++i) {
                    if (body.captures[i] != noValue) {
                        captured_[&body.graph->value(body.graph->captures[i])] = &graph->value(body.captures[i]);
                    }
                }
            }
        }
    }
    for (std::size_t i = 0; i < trace_->inputs.size(); ++i) {
        const auto& [inputName, summary] = trace_->inputs[i];
        const auto input = given.find(inputName);
        if (input == given.end()) {
            fail(ErrorKind::InvalidInput, "the model has no input '{}'", inputName);
        }
        const TypeInfo& type = input->second->declared;
        if (summary.kind == ValueKind::Tensor && !type.admits(summary.shape)) {
            fail(ErrorKind::InvalidInput, "'{}' is {} in the trace and {} in the model", inputName, describe(summary),
                 describe(type));
        }
        values_[input->second].push_back({0, &summary, &trace_->inputKeys[i]});
    }
    Names names;
    for (std::int64_t index = 0; index < std::ssize(trace_->steps); ++index) {
        throwIfCancelled();
        place(index, names);
    }
}

void TraceReplay::place(std::int64_t index, Names& names) {
    const StepRecord& step = trace_->steps[index];
    Place& place =
        places_.emplace_back(Place{.stack = {{.graph = &model_->graph}},
                                   .entered = index > 0 ? levelsEntered(trace_->steps[index - 1], step) : 0});
    for (const FrameRecord& frame : step.frames) {
        const Node& owner = names.node(*place.stack.back().graph, frame.node);
        place.stack.back().node = &owner;
        if (owner.bodies.empty()) {
            return;
        }
        const auto body = std::ranges::find(owner.bodies, frame.body, &Body::role);
        if (body == owner.bodies.end()) {
            fail(ErrorKind::InvalidInput, "'{}' has no body '{}' in the model", frame.node, frame.body);
        }
        place.stack.push_back({body->graph.get(), &owner, frame.body, frame.iteration});
    }
    const Graph& graph = *place.stack.back().graph;
    const Node& node = names.node(graph, step.node);
    requireSameNode(step, graph, node);
    place.stack.back().node = &node;
    stepsIn_[&graph].push_back(index);
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        const ValueInfo* output = among(graph, node.outputs, step.outputs[i].name);
        if (output == nullptr) {
            fail(ErrorKind::InvalidInput, "'{}' has no output '{}' in the model", step.node, step.outputs[i].name);
        }
        values_[output].push_back({index + 1, &step.outputs[i].summary, &trace_->outputKeys[index][i]});
    }
}

bool TraceReplay::isStoppable(Position position) const {
    const Place& place = places_[position.step];
    return position.depth >= place.entered && !place.stack[position.depth].node->isConstant;
}

Stop TraceReplay::forward(const std::function<bool(const Node&, std::size_t)>& isGoal) {
    while (at_.step < stepCount()) {
        at_ =
            at_.depth + 1 < places_[at_.step].stack.size() ? Position{at_.step, at_.depth + 1} : Position{at_.step + 1};
        if (at_.step < stepCount() && isStoppable(at_) && isGoal(*places_[at_.step].stack[at_.depth].node, at_.depth)) {
            break;
        }
    }
    return stop();
}

Stop TraceReplay::advance(Motion motion) {
    if (motion != Motion::Back) {
        return forward([motion, from = at_.depth](const Node&, std::size_t depth) {
            return motion == Motion::Into || (motion == Motion::Over && depth <= from) ||
                   (motion == Motion::Out && depth < from);
        });
    }
    for (Position before = at_; before.step > 0 || before.depth > 0;) {
        before = before.depth > 0 ? Position{before.step, before.depth - 1}
                                  : Position{before.step - 1, places_[before.step - 1].stack.size() - 1};
        if (isStoppable(before)) {
            at_ = before;
            break;
        }
    }
    return stop();
}

Stop TraceReplay::runTo(const Node& node) {
    return forward([&](const Node& next, std::size_t) { return &next == &node; });
}

Stop TraceReplay::seek(std::int64_t steps) {
    at_ = {std::clamp<std::int64_t>(steps, 0, stepCount())};
    if (at_.step < stepCount()) {
        at_.depth = std::min(places_[at_.step].entered, places_[at_.step].stack.size() - 1);
    }
    return stop();
}

Stop TraceReplay::stop() const {
    if (at_.step == stepCount()) {
        return trace_->stop;
    }
    return {at_.step == 0 && at_.depth == 0 ? StopReason::Start : StopReason::Step,
            places_[at_.step].stack[at_.depth].node->name};
}

std::vector<StackFrame> TraceReplay::stack() const {
    if (at_.step < stepCount()) {
        const std::vector<StackFrame>& whole = places_[at_.step].stack;
        return {whole.begin(), whole.begin() + std::ptrdiff_t(at_.depth) + 1};
    }
    // A run that did not finish stands before the node that it names, unless it stopped for what that node made.
    const Stop& end = trace_->stop;
    const bool isBefore = end.reason != StopReason::NaN && end.reason != StopReason::Inf;
    const NodeLocation next = isBefore ? findNode(*model_, end.node) : NodeLocation();
    std::vector<StackFrame> levels = places_.empty() ? std::vector<StackFrame>() : places_.back().stack;
    while (!levels.empty() && levels.back().graph != next.graph) {
        levels.pop_back();
    }
    if (levels.empty()) {
        return {{.graph = &model_->graph, .node = next.graph == &model_->graph ? next.node : nullptr}};
    }
    levels.back().node = next.node;
    return levels;
}

GraphProgress TraceReplay::progress(const Graph& graph, const std::vector<StackFrame>& stack) const {
    GraphProgress result{std::vector<NodeProgress>(graph.nodes.size()),
                         std::vector<std::shared_ptr<const ValueSummary>>(graph.values.size())};
    std::int64_t passStart = at_.step;
    if (const auto steps = stepsIn_.find(&graph); steps != stepsIn_.end()) {
        auto step = std::ranges::lower_bound(steps->second, at_.step);
        const auto level = std::ranges::find(stack, &graph, &StackFrame::graph);
        std::span<const StackFrame> pass(stack.begin(), level != stack.end() ? level + 1 : stack.begin());
        for (; step != steps->second.begin(); --step) {
            const std::vector<StackFrame>& place = places_[*(step - 1)].stack;
            if (!pass.empty() && !isSamePass(pass, place)) {
                break;
            }
            pass = place;
            passStart = *(step - 1);
            // The steps of a node's bodies come just before its own, and count towards its time.
            double durationUs = trace_->steps[passStart].durationUs;
            for (std::int64_t inner = passStart - 1; inner >= 0 && places_[inner].stack.size() > place.size();
                 --inner) {
                durationUs += trace_->steps[inner].durationUs;
            }
            result.nodes[place.back().node - graph.nodes.data()] = {true, durationUs};
        }
    }
    for (std::size_t id = 0; id < graph.values.size(); ++id) {
        const ValueInfo& info = graph.values[id];
        if (const Recorded* recorded = latest(info);
            recorded != nullptr && (info.producer == noNode || recorded->cursor > passStart)) {
            result.values[id] = {trace_, recorded->summary};
        }
    }
    return result;
}

SnapshotPointer TraceReplay::snapshot() const {
    auto snapshot = std::make_shared<Snapshot>(Snapshot{.model = model_,
                                                        .stop = stop(),
                                                        .stack = stack(),
                                                        .cursor = at_.step,
                                                        .stepCount = stepCount(),
                                                        .synthetic = trace_->synthetic});
    for (const auto& [graph, steps] : stepsIn_) {
        if (steps.front() < at_.step) {
            snapshot->graphs[graph] = progress(*graph, snapshot->stack);
        }
    }
    for (const StackFrame& frame : snapshot->stack) {
        if (!snapshot->graphs.contains(frame.graph)) {
            snapshot->graphs[frame.graph] = progress(*frame.graph, snapshot->stack);
        }
    }
    return snapshot;
}

const ValueInfo& TraceReplay::original(const ValueInfo& info) const {
    const auto outer = captured_.find(&info);
    return outer != captured_.end() ? original(*outer->second) : info;
}

std::span<const TraceReplay::Recorded> TraceReplay::history(const ValueInfo& info) const {
    const auto found = values_.find(&original(info));
    return found != values_.end() ? std::span(found->second) : std::span<const Recorded>();
}

const TraceReplay::Recorded* TraceReplay::latest(const ValueInfo& info) const {
    const std::span<const Recorded> all = history(info);
    const auto later = std::ranges::upper_bound(all, at_.step, {}, &Recorded::cursor);
    return later != all.begin() ? &*(later - 1) : nullptr;
}

Value TraceReplay::value(const ValueInfo& info) {
    const Recorded* recorded = latest(info);
    Value found = recorded != nullptr ? load(*recorded) : Value();
    // An input that was fed is not its default.
    const bool wasFed = recorded != nullptr && recorded->cursor == 0;
    const Weight::Pointer& weight = original(info).weight;
    return found.isAbsent() && !wasFed && weight && weight->availability() == Weight::Availability::Stored
               ? Value(weight->load())
               : found;
}

std::vector<Occurrence> TraceReplay::occurrences(const ValueInfo& info) const {
    std::vector<Occurrence> all;
    for (const Recorded& recorded : history(info)) {
        all.push_back({recorded.cursor > 0 ? trace_->steps[recorded.cursor - 1].frames : std::vector<FrameRecord>(),
                       recorded.cursor,
                       {trace_, recorded.summary}});
    }
    return all;
}

Value TraceReplay::value(const ValueInfo& info, std::size_t occurrence) {
    const std::span<const Recorded> all = history(info);
    return occurrence < all.size() ? load(all[occurrence]) : Value();
}

Value TraceReplay::load(const Recorded& recorded) const {
    const ValueSummary& summary = *recorded.summary;
    if (summary.kind == ValueKind::Sequence) {
        Values items;
        for (auto item = keys_.end();
             (item = keys_.find(text("{}[{}]", *recorded.key, items.size()))) != keys_.end();) {
            items.emplace_back(elements_->read(item->second));
        }
        return items.empty() ? Value() : Value::sequence(std::move(items));
    }
    const auto key = keys_.find(*recorded.key);
    if (summary.kind != ValueKind::Tensor || key == keys_.end()) {
        return {};
    }
    // NumPy lacks some types, which are saved in wider ones; only a tensor in its own type has its hash.
    const Tensor saved = elements_->read(key->second);
    if (saved.shape() != summary.shape || (saved.dtype() == summary.dtype && summarize(saved).hash != summary.hash)) {
        fail(ErrorKind::InvalidFile,
             "'{}' in {} is not the tensor that the trace describes; the file is from another run", *recorded.key,
             fileName(trace_->tensorsPath));
    }
    return convert(saved, summary.dtype);
}

}  // namespace graphstep

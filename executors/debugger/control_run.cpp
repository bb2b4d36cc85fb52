#include "executors/debugger/control_run.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

void requireInputCount(const Graph& body, std::size_t given) {
    if (body.inputs.size() != given) {
        fail(ErrorKind::InvalidValue, "its body takes {}, but is given {}", counted(std::ssize(body.inputs), "input"),
             given);
    }
}

void requireResult(const Graph& body, std::optional<std::size_t> result) {
    if (result && *result >= body.outputs.size()) {
        fail(ErrorKind::InvalidValue, "its body gives {}, and at least {} are needed",
             counted(std::ssize(body.outputs), "result"), *result + 1);
    }
}

void requireInput(const Slots& inputs, std::optional<std::size_t> input) {
    if (input && *input >= inputs.size()) {
        fail(ErrorKind::InvalidValue, "it has {}, and at least {} are needed", counted(std::ssize(inputs), "input"),
             *input + 1);
    }
}

bool isTrue(const SlotPointer& slot, TensorCache& cache) {
    return toScalar<bool>(cache.get(slot.get()).tensor());
}

/// A value that the loop itself makes from others.
SlotPointer derive(const Slots& sources, Computation compute, TensorCache& cache) {
    Values values = compute(cache.get(sources));
    SlotPointer slot = cache.record(sources, std::move(values), std::move(compute)).front();
    slot->isComputed =
        std::ranges::any_of(sources, [](const SlotPointer& source) { return source && source->root().isComputed; });
    return slot;
}

}  // namespace

ControlRun::ControlRun(const Node& node, ControlPlan plan, Slots inputs, std::vector<Slots> captures)
    : node_(&node),
      plan_(std::move(plan)),
      inputs_(std::move(inputs)),
      captures_(std::move(captures)),
      collected_(node.outputs.size()) {
    std::visit([this](const auto& chosen) { validate(chosen); }, plan_);
}

const Graph& ControlRun::bodyGraph(std::size_t body) const {
    if (body >= node_->bodies.size()) {
        fail(ErrorKind::InvalidValue, "it has no body to run");
    }
    return *node_->bodies[body].graph;
}

void ControlRun::validate(const CallPlan& plan) const {
    const Graph& body = plan.expansion ? *plan.expansion : bodyGraph(plan.body);
    requireInputCount(body, plan.inputs.size());
    for (const std::size_t input : plan.inputs) {
        requireInput(inputs_, input);
    }
    for (const std::size_t result : plan.results) {
        requireResult(body, result);
    }
}

void ControlRun::validate(const LoopPlan& plan) const {
    const Graph& body = bodyGraph(plan.body);
    requireInputCount(body, plan.inputs.size());
    requireResult(body, plan.condition);
    if (plan.conditionBody) {
        requireInputCount(bodyGraph(*plan.conditionBody), plan.inputs.size());
        requireResult(bodyGraph(*plan.conditionBody), 0);
    }
    for (const LoopInput& input : plan.inputs) {
        requireResult(body, input.carriedFrom);
        requireInput(inputs_, input.input);
    }
    for (const LoopOutput& output : plan.outputs) {
        requireResult(body, output.result);
        requireInput(inputs_, output.initial);
    }
}

std::optional<ControlRun::Entry> ControlRun::next(TensorCache& cache) const {
    return std::visit([&](const auto& plan) { return next(plan, cache); }, plan_);
}

std::optional<ControlRun::Entry> ControlRun::next(const CallPlan& plan, TensorCache& cache) const {
    if (passes_ > 0) {
        return std::nullopt;
    }
    Entry entry = plan.expansion ? Entry{plan.expansion.get(), node_->op}
                                 : Entry{&bodyGraph(plan.body), node_->bodies[plan.body].role};
    for (const std::size_t input : plan.inputs) {
        entry.bound.push_back(cache.pass(inputs_[input]));
    }
    for (std::size_t body = 0; body < captures_.size(); ++body) {
        if (plan.expansion || body == plan.body) {
            entry.bound.insert(entry.bound.end(), captures_[body].begin(), captures_[body].end());
        }
    }
    return entry;
}

std::optional<ControlRun::Entry> ControlRun::next(const LoopPlan& plan, TensorCache& cache) const {
    if ((plan.tripCount && passes_ >= *plan.tripCount) ||
        (plan.condition && passes_ > 0 && !isTrue(results_[*plan.condition], cache)) ||
        (!verdict_.empty() && !isTrue(verdict_.front(), cache))) {
        return std::nullopt;
    }
    const std::size_t body = plan.conditionBody && verdict_.empty() ? *plan.conditionBody : plan.body;
    Entry entry{&bodyGraph(body), node_->bodies[body].role, passes_};
    for (const LoopInput& input : plan.inputs) {
        entry.bound.push_back(bind(input, cache));
    }
    entry.bound.insert(entry.bound.end(), captures_[body].begin(), captures_[body].end());
    return entry;
}

SlotPointer ControlRun::bind(const LoopInput& input, TensorCache& cache) const {
    if (input.carriedFrom && passes_ > 0) {
        return cache.pass(results_[*input.carriedFrom]);
    }
    const SlotPointer source = input.input ? inputs_[*input.input] : nullptr;
    if (!input.compute) {
        return cache.pass(source);
    }
    return derive(
        {source},
        [compute = input.compute, iteration = passes_](std::span<const Value> values) {
            return Values{compute(values[0], iteration)};
        },
        cache);
}

void ControlRun::accept(Slots results) {
    if (const auto* loop = std::get_if<LoopPlan>(&plan_)) {
        if (loop->conditionBody && verdict_.empty()) {
            verdict_ = std::move(results);
            return;
        }
        verdict_.clear();
        for (std::size_t i = 0; i < std::min(loop->outputs.size(), collected_.size()); ++i) {
            if (loop->outputs[i].join) {
                collected_[i].push_back(results[loop->outputs[i].result]);
            }
        }
    }
    results_ = std::move(results);
    ++passes_;
}

Slots ControlRun::outputs(TensorCache& cache) const {
    Slots outputs;
    if (const auto* call = std::get_if<CallPlan>(&plan_)) {
        for (const std::size_t result : call->results) {
            outputs.push_back(cache.pass(results_[result]));
        }
        return outputs;
    }
    const auto& loop = std::get<LoopPlan>(plan_);
    for (std::size_t i = 0; i < std::min(loop.outputs.size(), collected_.size()); ++i) {
        const LoopOutput& output = loop.outputs[i];
        if (output.join) {
            outputs.push_back(derive(
                collected_[i],
                [join = output.join](std::span<const Value> pieces) {
                    return Values{join({pieces.begin(), pieces.end()})};
                },
                cache));
        } else if (passes_ > 0 || output.initial) {
            outputs.push_back(cache.pass(passes_ > 0 ? results_[output.result] : inputs_[*output.initial]));
        } else if (node_->outputs[i] == noValue) {
            outputs.emplace_back();
        } else {
            fail(ErrorKind::InvalidValue, "the loop runs no iteration, so its output {} has no value", i);
        }
    }
    return outputs;
}

void ControlRun::forEachSlot(const std::function<void(SlotPointer&)>& visit) {
    for (Slots* slots : {&inputs_, &results_, &verdict_}) {
        std::ranges::for_each(*slots, visit);
    }
    for (std::vector<Slots>* lists : {&captures_, &collected_}) {
        for (Slots& slots : *lists) {
            std::ranges::for_each(slots, visit);
        }
    }
}

}  // namespace graphstep

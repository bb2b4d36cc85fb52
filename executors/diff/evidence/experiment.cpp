#include "executors/diff/evidence/experiment.h"

#include <algorithm>
#include <functional>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "executors/debugger/machine.h"

namespace graphstep::diff {
namespace {

/// A cut may read the weights of the whole model. This is no share of the budget, as it decides the order in which a
/// trial draws its random numbers.
constexpr std::int64_t mostGivenBytes = std::int64_t{32} << 20;

/// Given other values than its own, a loop may never end. This leaves it room for a few times the whole run so far.
std::int64_t stepAllowance(const Pass& pass, std::span<const ValueId> results) {
    std::int64_t recorded = 0;
    for (const ValueId id : results) {
        recorded = id != noValue ? std::max(recorded, pass.recording->stepsTaken(pass.graph->value(id), pass.frames))
                                 : recorded;
    }
    return 4 * recorded + 2000;
}

void offer(const Event& event, TensorCache& cache, const Experiment::Hook& hook) {
    Values outputs = cache.get(event.outputs);
    const auto input = [&](std::size_t i) {
        return i < event.inputs.size() && event.inputs[i] ? cache.get(event.inputs[i].get()) : Value();
    };
    hook({event.graph(), event.node(), input, outputs, event.position.activation->depth == 0});
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        if (event.outputs[i]) {
            event.outputs[i]->value = std::move(outputs[i]);
        }
    }
}

}  // namespace

Experiment Experiment::on(const Pass& pass, std::span<const NodeId> nodes, std::span<const ValueId> results,
                          const ValueReader& valueOf) {
    Experiment experiment{.cut = cutSubgraph(*pass.graph, nodes, results), .mostSteps = stepAllowance(pass, results)};
    if (std::ranges::any_of(nodes, [&](NodeId id) { return traitsOf(pass.graph->nodes[id]).isStateful; })) {
        experiment.variables = pass.recording->variables();
    }
    std::int64_t bytes = 0;
    for (ValueId id = 0; id < std::ssize(experiment.cut.original); ++id) {
        if (experiment.cut.graph.value(id).producer != noNode) {
            continue;
        }
        if (bytes > mostGivenBytes) {
            experiment.lend = valueOf;
            break;
        }
        bytes += (experiment.given[id] = valueOf(experiment.cut.original[id])).byteSize();
    }
    return experiment;
}

Values Experiment::runAll(const Hook& hook) const {
    std::map<const ValueInfo*, Value> values = inBodies;
    for (const auto& [id, value] : given) {
        values[&cut.graph.value(id)] = value;
    }
    try {
        TensorCache cache(std::nullopt);
        Machine machine(cut.graph, values, cache, 0, variables);
        if (lend) {
            machine.borrowFrom([&](const ValueInfo& info) {
                const bool isOfCut = info.producer == noNode && std::less_equal()(cut.graph.values.data(), &info) &&
                                     std::less_equal()(&info, &cut.graph.values.back());
                return isOfCut ? std::optional(lend(cut.original[&info - cut.graph.values.data()])) : std::nullopt;
            });
        }
        for (std::int64_t steps = 0; !machine.isFinished() && steps < mostSteps; ++steps) {
            throwIfCancelled();
            if (const Event event = machine.step(); hook && event.isStep() && !event.node().isConstant) {
                offer(event, cache, hook);
            }
        }
        return machine.isFinished() ? cache.get(machine.results()) : Values(cut.graph.outputs.size());
    } catch (const Error& error) {
        if (error.kind() == ErrorKind::Cancelled || error.kind() == ErrorKind::Io) {
            throw;
        }
        return Values(cut.graph.outputs.size());  // One side's values need not suit the other's nodes.
    }
}

ValueId Experiment::idOf(ValueId original) const {
    const auto found = std::ranges::find(cut.original, original);
    return found != cut.original.end() ? ValueId(found - cut.original.begin()) : noValue;
}

Value Experiment::input(ValueId id) const {
    const auto found = given.find(id);
    return found != given.end() ? found->second : lend(cut.original[id]);
}

Experiment Experiment::with(ValueId original, Value value) const {
    Experiment changed = *this;
    if (const ValueId id = idOf(original); id != noValue && cut.graph.value(id).producer == noNode) {
        changed.given[id] = std::move(value);
    }
    return changed;
}

}  // namespace graphstep::diff

#include "executors/repeated_run.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/roles.h"
#include "executors/debugger/machine.h"

namespace graphstep {
namespace {

bool givesOnly(const Node& node, const std::vector<bool>& isFixed) {
    return !node.outputs.empty() &&
           std::ranges::all_of(node.outputs, [&](ValueId id) { return id == noValue || isFixed[id]; });
}

}  // namespace

/// Those that are the same in every run. A weight that is fed is not.
std::vector<bool> RepeatedRun::fixedValues(const BoundInputs& inputs) const {
    const std::vector<Role> roles = rolesOf(graph_);
    std::vector<bool> isFixed(roles.size());
    for (std::size_t id = 0; id < roles.size(); ++id) {
        isFixed[id] = roles[id] == Role::Stored && !inputs.values.contains(&graph_.values[id]);
    }
    for (const Node& node : graph_.nodes) {
        const bool readsFixed = std::ranges::all_of(node.dependencies(), [&](ValueId id) { return isFixed[id]; });
        for (const ValueId id : node.outputs) {
            if (id != noValue && !readsFixed) {
                isFixed[id] = false;
            }
        }
    }
    return isFixed;
}

/// The nodes whose results are kept, or lead only to results that are.
std::vector<bool> RepeatedRun::spareNodes(const std::vector<bool>& isFixed, const std::set<ValueId>& wanted) const {
    std::vector<bool> isSpare(graph_.nodes.size());
    std::set<ValueId> results(graph_.outputs.begin(), graph_.outputs.end());
    results.insert(wanted.begin(), wanted.end());
    const auto isAtHand = [&](ValueId id) {
        return id == noValue || kept_.contains(id) ||
               (!results.contains(id) &&
                std::ranges::all_of(graph_.value(id).consumers, [&](NodeId reader) { return isSpare[reader]; }));
    };
    for (std::size_t i = isSpare.size(); i-- > 0;) {
        isSpare[i] = givesOnly(graph_.nodes[i], isFixed) && std::ranges::all_of(graph_.nodes[i].outputs, isAtHand);
    }
    return isSpare;
}

void RepeatedRun::keepOperands(const Event& step, const std::vector<bool>& isFixed, TensorCache& cache) {
    const Node& node = step.node();
    for (std::size_t i = 0; !givesOnly(node, isFixed) && i < std::min(node.inputs.size(), step.inputs.size()); ++i) {
        const ValueId id = node.inputs[i];
        if (id == noValue || !isFixed[id] || kept_.contains(id) || !step.inputs[i] || !step.inputs[i]->isResident) {
            continue;
        }
        if (Value value = cache.get(step.inputs[i].get()); value.byteSize() <= spare_) {
            spare_ -= value.byteSize();
            kept_[id] = std::move(value);
        }
    }
}

std::map<ValueId, Value> RepeatedRun::run(const BoundInputs& inputs, std::uint64_t seed,
                                          const std::set<ValueId>& wanted, const Watcher& watch,
                                          std::int64_t mostSteps) {
    const std::vector<bool> isFixed = fixedValues(inputs);
    std::erase_if(kept_, [&](const auto& entry) { return !isFixed[entry.first]; });
    const std::vector<bool> isSpare = spareNodes(isFixed, wanted);
    std::map<const ValueInfo*, Value> given = inputs.values;
    for (const auto& [id, value] : kept_) {
        if (graph_.value(id).weight) {
            given[&graph_.value(id)] = value;
        }
    }
    const auto keptResults = [this](const Node& node) {
        Values values;
        for (const ValueId id : node.outputs) {
            values.push_back(kept_.contains(id) ? kept_[id] : Value(Tensor()));  // Nothing reads the latter.
        }
        return values;
    };

    std::map<ValueId, Value> results;
    TensorCache cache(std::nullopt);
    Machine machine(graph_, given, cache, seed, inputs.variables);
    for (std::int64_t steps = 0; !machine.isFinished(); ++steps) {
        throwIfCancelled();
        const Position at = machine.position();
        if (steps == mostSteps) {
            fail(ErrorKind::Limit, "{} is still running after {}", at.describe(), counted(steps, "step"));
        }
        const bool isTopLevel = at.activation->depth == 0;
        const Event event = isTopLevel && isSpare[at.node - graph_.nodes.data()] ? machine.supply(keptResults(*at.node))
                                                                                 : machine.step();
        if (!event.isStep()) {
            entered_.insert(event.entered->graph);
            continue;
        }
        if (watch && !event.isSupplied) {
            watch(event, cache);
        }
        for (std::size_t i = 0; isTopLevel && i < event.outputs.size(); ++i) {
            if (event.outputs[i] && wanted.contains(at.node->outputs[i])) {
                results[at.node->outputs[i]] = cache.get(event.outputs[i].get());
            }
        }
        if (isTopLevel) {
            keepOperands(event, isFixed, cache);
        }
    }
    const Values outputs = cache.get(machine.results());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        results[graph_.outputs[i]] = outputs[i];
    }
    return results;
}

}  // namespace graphstep

#include "executors/repair/splice_run.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "executors/debugger/machine.h"

namespace graphstep::repair {
namespace {

using Given = std::map<const ValueInfo*, Value>;

Given fedValues(const Splice& splice, const SampleInputs& inputs) {
    Given fed;
    for (std::size_t id = 0; id < splice.origins.size(); ++id) {
        const Splice::Origin& origin = splice.origins[id];
        const Given& values = (origin.isOfA ? inputs.a : inputs.b).values;
        if (const auto found = values.find(origin.value); found != values.end()) {
            fed[&splice.graph.values[id]] = found->second;
        }
    }
    return fed;
}

/// By ValueId, whether it is the same for all samples.
std::vector<bool> fixedValues(const Graph& graph, const Given& fed) {
    std::vector<bool> isFixed(graph.values.size());
    for (std::size_t id = 0; id < isFixed.size(); ++id) {
        isFixed[id] = graph.values[id].weight && !fed.contains(&graph.values[id]);
    }
    for (const Node& node : graph.nodes) {
        const OperatorTraits traits = traitsOf(node);
        const bool readsFixed = std::ranges::all_of(node.dependencies(), [&](ValueId id) { return isFixed[id]; });
        for (const ValueId id : node.outputs) {
            if (id != noValue) {
                isFixed[id] = readsFixed && !traits.isRandom && !traits.isStateful;
            }
        }
    }
    return isFixed;
}

/// By NodeId, whether it has to run.
std::vector<bool> neededNodes(const Graph& graph, const Values& known) {
    std::vector<bool> isRead(graph.values.size());
    std::ranges::for_each(graph.outputs, [&](ValueId id) { isRead[id] = true; });
    std::vector<bool> isNeeded(graph.nodes.size());
    for (std::size_t i = isNeeded.size(); i-- > 0;) {
        isNeeded[i] = std::ranges::any_of(
            graph.nodes[i].outputs, [&](ValueId id) { return id != noValue && isRead[id] && known[id].isAbsent(); });
        if (isNeeded[i]) {
            std::ranges::for_each(graph.nodes[i].dependencies(), [&](ValueId id) { isRead[id] = true; });
        }
    }
    return isNeeded;
}

}  // namespace

void Memo::offer(std::uint64_t key, const Value& value) {
    if (value.byteSize() < spareBytes && values.emplace(key, value).second) {
        spareBytes -= value.byteSize();
    }
}

void SpliceRun::forgetWeights() {
    std::ranges::for_each(weights_.values, [&](const auto& entry) { weights_.spareBytes += entry.second.byteSize(); });
    weights_.values.clear();
}

Values SpliceRun::run(const Splice& splice, const SampleInputs& inputs, Memo& earlier) {
    ++count_;
    const Graph& graph = splice.graph;
    Given given = fedValues(splice, inputs);
    const std::vector<bool> isFixed = fixedValues(graph, given);
    Values known(graph.values.size());
    for (std::size_t id = 0; id < known.size(); ++id) {
        const Memo& memo = isFixed[id] ? weights_ : earlier;
        if (const auto found = memo.values.find(splice.origins[id].key); found != memo.values.end()) {
            known[id] = found->second;
            if (graph.values[id].producer == noNode) {
                given[&graph.values[id]] = known[id];
            }
        }
    }
    const std::vector<bool> isNeeded = neededNodes(graph, known);

    Variables variables = inputs.b.variables;
    variables.insert(inputs.a.variables.begin(), inputs.a.variables.end());
    TensorCache cache(std::nullopt);
    Machine machine(graph, given, cache, inputs.seed, std::move(variables));
    for (std::int64_t steps = 0; !machine.isFinished(); ++steps) {
        throwIfCancelled();
        const Position at = machine.position();
        if (steps == mostSteps_) {
            fail(ErrorKind::Limit, "{} is still running after {}", at.describe(), counted(steps, "step"));
        }
        const Node& node = *at.node;
        const bool isTopLevel = at.activation->depth == 0;
        if (isTopLevel && !isNeeded[&node - graph.nodes.data()]) {
            Values outputs;
            for (const ValueId id : node.outputs) {
                outputs.push_back(
                    id != noValue && !known[id].isAbsent() ? known[id] : Value(Tensor()));  // Nothing reads the latter.
            }
            machine.supply(outputs);
            continue;
        }
        const Event event = machine.step();
        if (!isTopLevel || !event.isStep() || (node.output(0) != noValue && isFixed[node.output(0)])) {
            continue;
        }
        for (std::size_t i = 0; i < std::min(node.inputs.size(), event.inputs.size()); ++i) {
            if (event.inputs[i] && event.inputs[i]->isResident && isFixed[node.inputs[i]]) {
                weights_.offer(splice.origins[node.inputs[i]].key, cache.get(event.inputs[i].get()));
            }
        }
        for (std::size_t i = 0; earlier.spareBytes > 0 && i < event.outputs.size(); ++i) {
            if (event.outputs[i]) {
                earlier.offer(splice.origins[node.outputs[i]].key, cache.get(event.outputs[i].get()));
            }
        }
    }
    return cache.get(machine.results());
}

}  // namespace graphstep::repair

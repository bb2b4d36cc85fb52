#include "executors/debugger/fold.h"

#include <algorithm>

#include "core/base/parallel.h"
#include "core/graph/traits.h"

namespace graphstep {
namespace {

Subgraph cutOut(const Graph& graph, const Node& node) {
    const auto id = NodeId(&node - graph.nodes.data());
    return cutSubgraph(graph, {&id, 1}, node.outputs);
}

std::map<const ValueInfo*, Value> givenTo(const Graph& cut, std::span<const Value> operands,
                                          const Circumstances& before) {
    std::map<const ValueInfo*, Value> given = *before.weights;
    const std::vector<ValueId> ids = cut.nodes.front().dependencies();
    for (std::size_t i = 0; i < ids.size(); ++i) {
        given[&cut.value(ids[i])] = operands[i];
    }
    return given;
}

}  // namespace

bool mayLoop(const Node& node) {
    return std::ranges::any_of(node.bodies, [&](const Body& body) {
        return (!node.callsFunction && familyOf(node) != Family::If) || std::ranges::any_of(body.graph->nodes, mayLoop);
    });
}

LoneRun::LoneRun(const Graph& graph, const Node& node, std::span<const Value> operands, const Circumstances& before)
    : cut_(cutOut(graph, node)),
      machine_(cut_.graph, givenTo(cut_.graph, operands, before), cache_, before.seed, before.variables) {
    machine_.countFrom(before.steps);
}

Event LoneRun::step() {
    throwIfCancelled();
    Event event = machine_.step();
    if (!event.isStep() && event.entered->depth == 1) {
        ++passes_.byBody[event.entered->graph];
        passes_.areIterations = event.entered->iteration.has_value();
    }
    return event;
}

Values LoneRun::finish() {
    while (!machine_.isFinished()) {
        step();
    }
    return cache_.get(machine_.results());
}

}  // namespace graphstep

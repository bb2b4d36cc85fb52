#include "core/graph/subgraph.h"

#include <unordered_map>

#include "core/graph/graph_builder.h"

namespace graphstep {
namespace {

/// Without all that refers to the nodes and values of its graph, which finishGraph() finds again.
ValueInfo unlinked(const ValueInfo& whole) {
    // Member by member, as copying the consumers for each of their cuts would cost their square.
    const auto& [names, declared, inferred, weight, producer, consumers, quantization, layout, widenedFrom] = whole;
    ValueInfo value{names, declared, inferred, weight, noNode, {}, quantization, layout, widenedFrom};
    if (value.quantization &&
        (value.quantization->scale.value != noValue || value.quantization->zeroPoint.value != noValue)) {
        value.quantization.reset();
    }
    return value;
}

}  // namespace

Subgraph cutSubgraph(const Graph& whole, std::span<const NodeId> nodes, std::span<const ValueId> outputs) {
    Subgraph cut{.graph = {.name = whole.name}};
    std::unordered_map<ValueId, ValueId> ids{{noValue, noValue}};
    const auto translate = [&](std::vector<ValueId>& list, bool isRead) {
        for (ValueId& id : list) {
            const auto [entry, isNew] = ids.try_emplace(id, ValueId(cut.original.size()));
            if (isNew) {
                const ValueInfo& info = whole.value(id);
                cut.graph.values.push_back(unlinked(info));
                cut.original.push_back(id);
                if (isRead && !info.weight) {
                    cut.graph.inputs.push_back(entry->second);
                }
            }
            id = entry->second;
        }
    };
    for (const NodeId id : nodes) {
        Node& node = cut.graph.nodes.emplace_back(whole.nodes[id]);
        translate(node.inputs, true);
        for (Body& body : node.bodies) {
            translate(body.captures, true);
        }
        translate(node.outputs, false);
    }
    cut.graph.outputs.assign(outputs.begin(), outputs.end());
    translate(cut.graph.outputs, true);
    std::vector<Diagnostic> alreadyReported;
    finishGraph(cut.graph, alreadyReported);
    return cut;
}

}  // namespace graphstep

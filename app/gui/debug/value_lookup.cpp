#include "app/gui/debug/value_lookup.h"

#include <algorithm>

namespace graphstep {
namespace {

std::vector<const Graph*> graphsToSearch(const Model& model, const Snapshot* run) {
    std::vector<const Graph*> graphs = allGraphs(model.graph);
    if (run != nullptr) {
        for (const StackFrame& frame : run->stack) {
            if (frame.graph != &model.graph) {
                graphs.insert(graphs.begin(), frame.graph);
            }
        }
        for (const auto& expansion : run->expansions) {
            graphs.push_back(expansion.get());
        }
    }
    return graphs;
}

}  // namespace

GraphSelection selectionOf(const Graph& graph, const Node& node) {
    return GraphSelection::ofNode(&graph, NodeId(&node - graph.nodes.data()));
}

GraphSelection findNodeNamed(const Model& model, const Snapshot* run, const std::string& name) {
    for (const Graph* graph : graphsToSearch(model, run)) {
        if (const auto node = std::ranges::find(graph->nodes, name, &Node::name); node != graph->nodes.end()) {
            return selectionOf(*graph, *node);
        }
    }
    return {};
}

GraphSelection findValueNamed(const Model& model, const Snapshot* run, const std::string& name) {
    for (const Graph* graph : graphsToSearch(model, run)) {
        const ValueId value = graph->findValue(name);
        if (value != noValue && std::ranges::count(graph->captures, value) == 0) {
            return GraphSelection::ofValue(graph, value);
        }
    }
    return {};
}

}  // namespace graphstep

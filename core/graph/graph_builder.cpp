#include "core/graph/graph_builder.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/graph/dialect.h"
#include "core/graph/value_meaning.h"

namespace graphstep {
namespace {

void linkProducers(Graph& graph) {
    for (ValueInfo& value : graph.values) {
        value.producer = noNode;
    }
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        for (const ValueId output : graph.nodes[id].outputs) {
            if (output != noValue && graph.values[output].producer == noNode) {
                graph.values[output].producer = id;
            }
        }
    }
}

void reportDefinitions(const Graph& graph, std::vector<Diagnostic>& diagnostics) {
    std::vector<bool> given(graph.values.size());
    for (const std::vector<ValueId>* ids : {&graph.inputs, &graph.captures}) {
        for (const ValueId id : *ids) {
            given[id] = true;
        }
    }
    const auto isUndefined = [&](ValueId id) {
        return !given[id] && graph.values[id].producer == noNode && !graph.values[id].weight;
    };
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        const Node& node = graph.nodes[id];
        for (const ValueId input : node.dependencies()) {
            if (isUndefined(input)) {
                diagnostics.push_back(
                    {.node = node.name, .message = text("its input '{}' is not defined", graph.value(input).name())});
            }
        }
        for (const ValueId output : node.outputs) {
            if (output != noValue && (given[output] || graph.value(output).producer != id)) {
                diagnostics.push_back(
                    {.node = node.name,
                     .message = text("its output '{}' is already defined", graph.value(output).name())});
            }
        }
    }
    for (const ValueId output : graph.outputs) {
        if (output != noValue && isUndefined(output)) {
            diagnostics.push_back({.message = text("nothing computes the output '{}' of graph '{}'",
                                                   graph.value(output).name(), graph.name)});
        }
    }
}

/// File order, except that a node's producers are pulled in front of it. Depth-first, without recursion.
std::vector<NodeId> executionOrder(const Graph& graph, std::vector<Diagnostic>& diagnostics) {
    enum class State : std::uint8_t { Waiting, Open, Placed };
    struct Visit {
        NodeId node;
        std::vector<ValueId> dependencies;
        std::size_t next = 0;
    };
    std::vector<State> states(graph.nodes.size(), State::Waiting);
    std::vector<NodeId> order;
    std::vector<Visit> path;
    const auto open = [&](NodeId id) {
        states[id] = State::Open;
        path.push_back({id, graph.nodes[id].dependencies()});
    };
    for (NodeId root = 0; root < std::ssize(graph.nodes); ++root) {
        if (states[root] == State::Waiting) {
            open(root);
        }
        while (!path.empty()) {
            Visit& visit = path.back();
            if (visit.next == visit.dependencies.size()) {
                states[visit.node] = State::Placed;
                order.push_back(visit.node);
                path.pop_back();
                continue;
            }
            const ValueInfo& value = graph.value(visit.dependencies[visit.next++]);
            if (value.producer != noNode && states[value.producer] == State::Waiting) {
                open(value.producer);
            } else if (value.producer != noNode && states[value.producer] == State::Open) {
                diagnostics.push_back(
                    {.node = graph.nodes[visit.node].name,
                     .message = text("it is part of a cycle: its input '{}' comes from {}, which depends on it",
                                     value.name(), graph.nodes[value.producer].name)});
            }
        }
    }
    return order;
}

}  // namespace

std::string NodeNamer::claim(const std::string& fileName, std::string_view parent, std::string_view op,
                             std::size_t index) {
    limits::requireNodeCount(taken_.size() + 1);
    if (!fileName.empty() && taken_.insert(fileName).second) {
        return fileName;
    }
    // Every node of a body repeats its parent's name, so one long name could fill the memory.
    constexpr std::size_t longestParent = 1000;
    const std::string stem = text("{}{}{}#{}", parent.substr(0, longestParent), parent.empty() ? "" : "/", op, index);
    // The two branches of one node can lead to the same name.
    std::string made = stem;
    for (int copy = 2; reserved_.contains(made) || !taken_.insert(made).second; ++copy) {
        made = text("{}.{}", stem, copy);
    }
    return made;
}

ValueId addValue(Graph& graph, std::string valueName, TypeInfo declared, Weight::Pointer weight) {
    if (weight && !declared.isKnown()) {
        declared = TypeInfo::of(weight->dtype(), weight->shape());
    }
    graph.values.push_back(
        {.names = {std::move(valueName)}, .declared = std::move(declared), .weight = std::move(weight)});
    return ValueId(graph.values.size() - 1);
}

void finishGraph(Graph& graph, std::vector<Diagnostic>& diagnostics) {
    linkProducers(graph);
    reportDefinitions(graph, diagnostics);
    if (const std::vector<NodeId> order = executionOrder(graph, diagnostics); !std::ranges::is_sorted(order)) {
        std::vector<Node> sorted;
        sorted.reserve(order.size());
        for (const NodeId id : order) {
            sorted.push_back(std::move(graph.nodes[id]));
        }
        graph.nodes = std::move(sorted);
        linkProducers(graph);
    }
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
        for (const ValueId input : graph.nodes[id].dependencies()) {
            std::vector<NodeId>& consumers = graph.values[input].consumers;
            if (consumers.empty() || consumers.back() != id) {
                consumers.push_back(id);
            }
        }
    }
    if (!graph.nodes.empty() && graph.nodes.front().dialect->annotate != nullptr) {
        graph.nodes.front().dialect->annotate(graph);
    }
    spreadMeanings(graph);
}

}  // namespace graphstep

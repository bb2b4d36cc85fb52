#include "core/graph/unique_names.h"

#include <unordered_set>

#include "core/base/error.h"

namespace graphstep {
namespace {

class Names {
public:
    void claim(std::string& name) {
        const std::string stem = name;
        for (int copy = 2; !taken_.insert(name).second; ++copy) {
            name = text("{}_{}", stem, copy);
        }
    }

private:
    std::unordered_set<std::string> taken_;
};

/// Those that are `isNamed` have claimed theirs already.
void nameRest(Graph& graph, const std::vector<bool>& isNamed, Names& values, Names& nodes) {
    for (std::size_t id = 0; id < graph.values.size(); ++id) {
        if (!isNamed[id]) {
            values.claim(graph.values[id].names.front());
        }
    }
    for (Node& node : graph.nodes) {
        nodes.claim(node.name);
    }
    for (Node& node : graph.nodes) {
        for (Body& body : node.bodies) {
            Graph inner = *body.graph;
            std::vector<bool> isCaptured(inner.values.size());
            for (std::size_t i = 0; i < body.captures.size(); ++i) {
                inner.values[inner.captures[i]].names = graph.value(body.captures[i]).names;
                isCaptured[inner.captures[i]] = true;
            }
            Names ofFunction;
            nameRest(inner, isCaptured, node.callsFunction ? ofFunction : values, nodes);
            body.graph = std::make_shared<const Graph>(std::move(inner));
        }
    }
}

}  // namespace

void makeNamesUnique(Graph& graph, std::span<const ValueId> first) {
    Names values;
    Names nodes;
    std::vector<bool> isNamed(graph.values.size());
    for (const ValueId id : first) {
        if (!isNamed[id]) {
            values.claim(graph.values[id].names.front());
            isNamed[id] = true;
        }
    }
    nameRest(graph, isNamed, values, nodes);
}

}  // namespace graphstep

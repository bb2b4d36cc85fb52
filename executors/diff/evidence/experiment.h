#pragma once

#include <functional>
#include <map>
#include <span>

#include "core/graph/subgraph.h"
#include "executors/diff/sides/pass.h"

namespace graphstep::diff {

/// A node that has just run in an experiment. Its outputs may be replaced before anything reads them.
struct Step {
    const Graph& graph;
    const Node& node;
    std::function<Value(std::size_t)> input;
    Values& outputs;
    bool isTopLevel = true;  ///< The node is one of the cut, not of a body.
};

/// Some nodes of a side as a graph of their own, to be fed, changed and run again.
struct Experiment {
    using Hook = std::function<void(const Step& step)>;

    Subgraph cut;
    std::map<ValueId, Value> given;  ///< By id in the cut: its inputs and its weights.
    /// Where those are large, gives the rest as nodes come to them, by their id in the whole graph.
    ValueReader lend;
    std::map<const ValueInfo*, Value> inBodies;  ///< Weights to replace there.
    std::map<std::string, Value, std::less<>> variables;
    std::int64_t mostSteps = 0;

    /// `nodes` are ascending. `valueOf` gives what they read from the rest of the graph, and may be called for as long
    /// as the experiment lives.
    [[nodiscard]] static Experiment on(const Pass& pass, std::span<const NodeId> nodes,
                                       std::span<const ValueId> results, const ValueReader& valueOf);

    /// The results are absent if a node fails, or the run does not end. A file that cannot be read is still an error.
    [[nodiscard]] Values runAll(const Hook& hook = {}) const;
    [[nodiscard]] Value run(const Hook& hook = {}) const { return runAll(hook).front(); }

    /// What the cut calls a value of the whole graph, or noValue.
    [[nodiscard]] ValueId idOf(ValueId original) const;
    /// One of its inputs or weights, by its id in the cut.
    [[nodiscard]] Value input(ValueId id) const;
    /// A copy with one of its inputs or weights, named as in the whole graph, replaced.
    [[nodiscard]] Experiment with(ValueId original, Value value) const;
};

}  // namespace graphstep::diff

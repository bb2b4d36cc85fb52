#pragma once

#include <map>
#include <span>

#include "core/graph/subgraph.h"
#include "executors/debugger/machine.h"

namespace graphstep {

/// How often each body of a node was entered.
struct PassCounts {
    std::map<const Graph*, std::size_t> byBody;
    bool areIterations = false;
};

/// All that is kept of a node whose bodies took too many steps to log. It is enough to run them again.
struct Fold {
    std::int64_t step = 0;  ///< Its place in the log.
    Circumstances before;
    Circumstances after;
    PassCounts passes;
    std::int64_t moves = 0;
};

/// Whether the node, or one in its bodies, may run a body more than once.
[[nodiscard]] bool mayLoop(const Node& node);

/// One node on a machine of its own, which keeps nothing and gives the same bits as the run that it was taken from.
class LoneRun {
public:
    /// `operands` are the values of the node's dependencies().
    LoneRun(const Graph& graph, const Node& node, std::span<const Value> operands, const Circumstances& before);
    LoneRun(const LoneRun&) = delete;
    LoneRun& operator=(const LoneRun&) = delete;

    /// Honours a CancellationScope.
    Event step();
    /// Runs what is left, and gives the node's outputs.
    Values finish();

    [[nodiscard]] const Machine& machine() const { return machine_; }
    [[nodiscard]] TensorCache& cache() { return cache_; }
    /// So far.
    [[nodiscard]] const PassCounts& passes() const { return passes_; }

private:
    Subgraph cut_;
    TensorCache cache_{std::nullopt};
    Machine machine_;
    PassCounts passes_;
};

}  // namespace graphstep

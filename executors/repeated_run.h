#pragma once

#include <functional>
#include <map>
#include <set>
#include <vector>

#include "executors/debugger/event.h"
#include "executors/inputs/feeds.h"

namespace graphstep {

/// Runs one model on many inputs, with no history. Weights, and what is computed from them alone, are kept from one run
/// to the next, as far as a budget allows.
class RepeatedRun {
public:
    using Watcher = std::function<void(const Event& step, TensorCache& cache)>;

    /// The model must outlive it.
    RepeatedRun(const Model& model, std::int64_t memoryBudget) : graph_(model.graph), spare_(memoryBudget) {}

    /// Gives the outputs and the `wanted` results of the main graph. Fails as a node does, and with ErrorKind::Limit
    /// after `mostSteps`. Honours a CancellationScope.
    [[nodiscard]] std::map<ValueId, Value> run(const BoundInputs& inputs, std::uint64_t seed,
                                               const std::set<ValueId>& wanted = {}, const Watcher& watch = {},
                                               std::int64_t mostSteps = INT64_MAX);

    /// The bodies that any run has entered.
    [[nodiscard]] const std::set<const Graph*>& entered() const { return entered_; }

private:
    [[nodiscard]] std::vector<bool> fixedValues(const BoundInputs& inputs) const;
    [[nodiscard]] std::vector<bool> spareNodes(const std::vector<bool>& isFixed, const std::set<ValueId>& wanted) const;
    void keepOperands(const Event& step, const std::vector<bool>& isFixed, TensorCache& cache);

    const Graph& graph_;
    std::int64_t spare_;
    std::map<ValueId, Value> kept_;
    std::set<const Graph*> entered_;
};

}  // namespace graphstep

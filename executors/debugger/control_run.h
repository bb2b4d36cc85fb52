#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executors/debugger/tensor_cache.h"
#include "executors/ops/control_plan.h"

namespace graphstep {

/// A node with bodies, from its start to its finish: the state machine that carries out its plan.
class ControlRun {
public:
    /// A body to enter.
    struct Entry {
        const Graph* graph = nullptr;
        std::string role;
        std::optional<std::int64_t> iteration;
        Slots bound;  ///< For the graph's inputs, and then its captures.
    };

    /// `captures` has a list for each of the node's bodies. Fails if the plan does not fit them.
    ControlRun(const Node& node, ControlPlan plan, Slots inputs, std::vector<Slots> captures);

    /// None when the node is ready to finish. Like outputs(), it changes nothing here, so it may fail freely.
    [[nodiscard]] std::optional<Entry> next(TensorCache& cache) const;
    [[nodiscard]] Slots outputs(TensorCache& cache) const;
    /// Takes the results of the body that next() gave.
    void accept(Slots results);

    [[nodiscard]] const Slots& inputs() const { return inputs_; }
    [[nodiscard]] bool isLoop() const { return std::holds_alternative<LoopPlan>(plan_); }
    /// Visits every slot that is held here, and may replace it.
    void forEachSlot(const std::function<void(SlotPointer&)>& visit);

private:
    void validate(const CallPlan& plan) const;
    void validate(const LoopPlan& plan) const;
    [[nodiscard]] const Graph& bodyGraph(std::size_t body) const;
    [[nodiscard]] std::optional<Entry> next(const CallPlan& plan, TensorCache& cache) const;
    [[nodiscard]] std::optional<Entry> next(const LoopPlan& plan, TensorCache& cache) const;
    [[nodiscard]] SlotPointer bind(const LoopInput& input, TensorCache& cache) const;

    const Node* node_;
    ControlPlan plan_;
    Slots inputs_;
    std::vector<Slots> captures_;
    std::int64_t passes_ = 0;       ///< Finished runs of the main body.
    Slots results_;                 ///< Of the latest.
    std::vector<Slots> collected_;  ///< For each output that joins iterations.
    Slots verdict_;                 ///< What the condition body gave for the coming iteration, once it has run.
};

}  // namespace graphstep

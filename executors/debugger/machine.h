#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "executors/debugger/control_run.h"
#include "executors/debugger/event.h"
#include "executors/ops/op_entry.h"

namespace graphstep {

/// A slot, and the tensor whose value it is in one pass through a graph.
struct Binding {
    ActivationPointer activation;
    ValueId value = noValue;
    SlotPointer slot;
};

/// What decides the results of the next node, beside the values that it reads.
struct Circumstances {
    std::uint64_t seed = 0;
    std::int64_t steps = 0;  ///< Taken before it. Random operators are seeded by their number.
    Variables variables;
    /// Weights that were given other values, which a body may share.
    std::shared_ptr<const std::map<const ValueInfo*, Value>> weights;
};

/// Executes a graph one move at a time, on explicit frames. It holds only the values that later nodes will read.
class Machine {
public:
    /// `given` has the inputs and any weights to override. The graph and the cache must outlive the machine.
    Machine(const Graph& graph, const std::map<const ValueInfo*, Value>& given, TensorCache& cache, std::uint64_t seed,
            Variables variables = {});

    /// Gives the value of an input or a weight when a node first reads it, or none to leave that to the machine.
    using Lender = std::function<std::optional<Value>(const ValueInfo&)>;
    /// Unlike what is given, what is lent is freed after its last use.
    void borrowFrom(Lender lender) { lender_ = std::move(lender); }
    /// Seeds random operators as if so many steps had gone before.
    void countFrom(std::int64_t steps) { unseenSteps_ = steps; }

    [[nodiscard]] Position position() const;
    /// With those inside folds.
    [[nodiscard]] std::int64_t stepsTaken() const { return steps_ + unseenSteps_; }
    [[nodiscard]] Circumstances circumstances() const { return {seed_, stepsTaken(), variables_, givenWeights_}; }
    [[nodiscard]] bool isFinished() const { return position().node == nullptr; }
    /// The share of the main graph's nodes that have finished.
    [[nodiscard]] double fractionDone() const;

    /// Fails with the place in the Error, and then has changed nothing.
    Event step();
    /// Finishes the next node with these outputs, without running it.
    Event supply(const Values& outputs);
    /// Runs the next node and all its bodies as one step, of which nothing else is kept. Fails like step(), and then
    /// names the innermost node in `stoppedAt`. After `mostMoves` it fails with `whenEndless`.
    Event fold(std::int64_t mostMoves, const std::string& whenEndless, std::string& stoppedAt);

    /// Back to the first node. Moves made before can then be repeated without computing them.
    void rewind();
    void repeat(const Event& event);
    /// Puts `replacement` wherever `old`, or a slot passed on from it, is held. Returns those places.
    std::vector<Binding> replace(const Slot* old, const SlotPointer& replacement);

    /// The slot of a weight or an input of the main graph, whether or not the run has reached it. Else null.
    [[nodiscard]] SlotPointer storedSlot(const ValueInfo& info);
    /// The main graph's outputs, once finished.
    [[nodiscard]] Slots results();
    void listLive(std::vector<Slot*>& live);
    [[nodiscard]] const Variables& variables() const { return variables_; }
    [[nodiscard]] const std::vector<std::shared_ptr<const Graph>>& expansions() const { return expansions_; }

private:
    struct Frame {
        ActivationPointer activation;
        Slots slots;  ///< By ValueId.
        std::vector<bool> isResult;
        NodeId next = 0;
        std::optional<ControlRun> control;  ///< Of the node at `next`, once it has started.
    };

    Event move(const Position& at);
    Event execute(const Position& at, const OpEntry& entry, Slots inputs);
    void startControl(const Node& node, const OpEntry& entry);
    Event resumeControl(const Position& at);
    [[nodiscard]] SlotPointer slotOf(Frame& frame, ValueId id);
    [[nodiscard]] Slots slotsOf(const std::vector<ValueId>& ids);
    void push(ActivationPointer activation, const Slots& bound);
    void commit(const Event& event);

    const Graph& graph_;
    TensorCache& cache_;
    std::uint64_t seed_;
    Variables initialVariables_;
    Variables variables_;
    ActivationPointer root_;
    std::unordered_map<const void*, SlotPointer> given_;  ///< By Weight, or by ValueInfo for an input without one.
    std::shared_ptr<const std::map<const ValueInfo*, Value>> givenWeights_;
    Lender lender_;
    std::unordered_map<const void*, SlotPointer> edited_;
    /// Weights of bodies inside a loop, kept until the loop ends so that each is read once.
    std::unordered_map<const Weight*, SlotPointer> loopWeights_;
    std::map<std::pair<const Node*, std::string>, CallPlan> expansionPlans_;
    std::vector<std::shared_ptr<const Graph>> expansions_;
    std::vector<Frame> frames_;
    std::int64_t steps_ = 0;
    std::int64_t unseenSteps_ = 0;  ///< Those inside folds, or before this machine's first.
};

/// Runs a graph to its end and gives its outputs.
[[nodiscard]] Values evaluate(const Graph& graph, const std::map<const ValueInfo*, Value>& given,
                              std::uint64_t seed = 0);

}  // namespace graphstep

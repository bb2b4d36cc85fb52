#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/step_record.h"
#include "executors/debugger/tensor_cache.h"

namespace graphstep {

/// One pass through a graph: the main graph, or one branch, call or iteration.
struct Activation {
    std::shared_ptr<const Activation> parent;
    const Graph* graph = nullptr;
    const Node* owner = nullptr;  ///< In the parent's graph.
    std::string role;
    std::optional<std::int64_t> iteration;
    int depth = 0;

    /// Outermost first; none for the main graph.
    [[nodiscard]] std::vector<FrameRecord> frames() const;
    [[nodiscard]] std::optional<std::int64_t> innermostIteration() const;
};

using ActivationPointer = std::shared_ptr<const Activation>;

/// A place in a run.
struct Position {
    ActivationPointer activation;
    const Node* node = nullptr;  ///< Null at the end.
    bool isNodeStart = true;     ///< False between or after the bodies of `node`, where the user never stops.

    /// "Loop_25 (iteration 3) > Gather_33 (onnx Gather-13)".
    [[nodiscard]] std::string describe() const;
};

struct Fold;

/// One move of the machine: either a step, in which a node finishes, or the entry into one of a node's bodies.
struct Event {
    Position position;  ///< Before the move.
    ActivationPointer entered;
    Slots inputs;   ///< Of the node, for a step.
    Slots outputs;  ///< Of the node; or the inputs and then the captures of the body entered.
    double durationUs = 0;
    bool isSupplied = false;
    std::shared_ptr<const Fold> fold;  ///< Set if the node's bodies ran within this one step.

    [[nodiscard]] bool isStep() const { return !entered; }
    [[nodiscard]] const Node& node() const { return *position.node; }
    [[nodiscard]] const Graph& graph() const { return *position.activation->graph; }
};

[[nodiscard]] StepRecord recordOf(const Event& step, TensorCache& cache);

}  // namespace graphstep

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph/model.h"
#include "core/tensor/summary.h"

namespace graphstep {

enum class StopReason : std::uint8_t {
    Start,  ///< Before the first node.
    Step,
    Breakpoint,
    NaN,
    Inf,
    Paused,
    Error,        ///< A node failed; its inputs can still be inspected.
    Unsupported,  ///< The next node's operator has no kernel.
    Finished,
};

/// The word for it in a trace: "finished", "nan", "inf", "error"...
[[nodiscard]] std::string_view name(StopReason reason);

struct Stop {
    StopReason reason = StopReason::Start;
    std::string node;     ///< The node concerned, if any.
    std::string message;  ///< A sentence for the user, if there is more to say.
};

/// One level of the call stack.
struct StackFrame {
    const Graph* graph = nullptr;
    const Node* owner = nullptr;  ///< The node whose body `graph` is; null for the main graph.
    std::string role;
    std::optional<std::int64_t> iteration;
    const Node* node = nullptr;  ///< The node that runs next here, or is running a body. Null at the end.
};

struct NodeProgress {
    bool executed = false;
    double durationUs = 0;
};

/// The latest pass through one graph before the cursor.
struct GraphProgress {
    std::vector<NodeProgress> nodes;                          ///< By NodeId.
    std::vector<std::shared_ptr<const ValueSummary>> values;  ///< By ValueId; null until computed, and for weights.
};

/// An immutable picture of a run at its cursor, which is all that viewers know of it.
struct Snapshot {
    ModelPointer model;
    Stop stop;
    std::vector<StackFrame> stack;                           ///< Outermost first; never empty.
    std::int64_t cursor = 0;                                 ///< Steps before the cursor.
    std::int64_t stepCount = 0;                              ///< Steps executed; more than `cursor` after going back.
    std::unordered_map<const Graph*, GraphProgress> graphs;  ///< Those entered so far.
    std::vector<std::string> synthetic;                      ///< Inputs and weights whose values were generated.
    /// Bodies made during the run from an operator's definition, which the model does not own.
    std::vector<std::shared_ptr<const Graph>> expansions;

    /// The node that runs next; null at the end.
    [[nodiscard]] const Node* current() const { return stack.back().node; }
    [[nodiscard]] NodeProgress progress(const Graph& graph, NodeId node) const;
    /// Null if the value has not been computed.
    [[nodiscard]] const ValueSummary* summary(const Graph& graph, ValueId value) const;
};

using SnapshotPointer = std::shared_ptr<const Snapshot>;

}  // namespace graphstep

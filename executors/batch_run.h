#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/formats/tensor_files.h"
#include "executors/session.h"

namespace graphstep {

struct BatchOptions {
    std::vector<Breakpoint> breakpoints;  ///< The run ends at the first that is hit.
    std::string tracePath;
    TraceOptions trace;
    std::string tensorsPath;                ///< A .npz for the inputs and every node's outputs.
    std::vector<std::string> tensorFilter;  ///< Patterns for the names of those tensors, or of their nodes.
    /// Outputs of unsupported operators, by tensor name.
    std::map<std::string, Value> supplied;
    std::uint64_t seed = 0;
    /// The outputs that a real engine gave for a node of the main graph. A node with none runs here.
    std::function<std::optional<Values>(const Node&)> computed;
    std::optional<Stop> failure;  ///< The run has ended so before its first step; only its files are left to write.
};

struct BatchResult {
    Stop stop;
    Values outputs;  ///< One for each output of the graph, if the run finished.
    std::int64_t steps = 0;
    double operatorUs = 0;
    std::string engine;  ///< The real engine and its version.
    std::vector<std::string> notes;
};

/// Runs a model once, keeping no history and freeing each value after its last use. The trace and the tensors are
/// written however the run ends. Fails at once, listing them all, if there are operators that it cannot get past.
[[nodiscard]] BatchResult runBatch(const Model& model, const BoundInputs& inputs, const BatchOptions& options,
                                   RunControl* control = nullptr);

/// Fails if the model cannot run at all, or with a list of every unsupported operator whose outputs are not all in
/// `supplied`.
void requireSupported(const Model& model, const std::map<std::string, Value>& supplied = {});

/// The outputs that `supplied` holds for a node; Absent where it has none.
[[nodiscard]] Values suppliedOutputs(const Graph& graph, const Node& node,
                                     const std::map<std::string, Value>& supplied);

}  // namespace graphstep

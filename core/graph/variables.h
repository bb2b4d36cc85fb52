#pragma once

#include <string>
#include <vector>

#include "core/graph/model.h"

namespace graphstep {

/// Something that a model keeps from one call to the next. Both values are of its main graph.
struct StateVariable {
    std::string name;
    /// Holds it as a call begins. If this is an input with a default, the state is fed like any input; otherwise a
    /// stateful operator reads it under `name`.
    ValueId read = noValue;
    ValueId written = noValue;  ///< Holds it as the call ends.
};

/// The state that the model keeps to itself, as its dialect lists it. What is kept inside a body or an operator is not.
[[nodiscard]] std::vector<StateVariable> variablesOf(const Model& model);

/// The name of the variable that a node gives as its first output, or stores it in. Empty if it does not.
using VariableOfNode = std::string (*)(const Node& node);

/// For a dialect whose nodes read and write variables: those that are first read and then written.
[[nodiscard]] std::vector<StateVariable> variablesOfNodes(const Graph& graph, VariableOfNode reads,
                                                          VariableOfNode writes);

}  // namespace graphstep

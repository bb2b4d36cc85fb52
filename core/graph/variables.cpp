#include "core/graph/variables.h"

#include <map>

#include "core/graph/dialect.h"

namespace graphstep {

std::vector<StateVariable> variablesOf(const Model& model) {
    return model.dialect->variables != nullptr ? model.dialect->variables(model) : std::vector<StateVariable>();
}

std::vector<StateVariable> variablesOfNodes(const Graph& graph, VariableOfNode reads, VariableOfNode writes) {
    std::vector<StateVariable> variables;
    std::map<std::string, std::size_t> positions;
    const auto named = [&](const std::string& name) -> StateVariable& {
        const auto [entry, isNew] = positions.try_emplace(name, variables.size());
        return isNew ? variables.emplace_back(StateVariable{name}) : variables[entry->second];
    };
    for (const Node& node : graph.nodes) {
        if (const std::string name = reads(node); !name.empty() && !positions.contains(name)) {
            named(name).read = node.output(0);
        }
        if (const std::string name = writes(node); !name.empty()) {
            named(name).written = node.output(0);
        }
    }
    std::erase_if(variables, [](const StateVariable& one) { return one.read == noValue || one.written == noValue; });
    return variables;
}

}  // namespace graphstep

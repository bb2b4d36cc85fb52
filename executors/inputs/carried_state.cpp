#include "executors/inputs/carried_state.h"

#include <algorithm>
#include <unordered_map>

#include "core/base/text.h"
#include "core/graph/variables.h"

namespace graphstep {
namespace {

/// What the output may be called that is fed back into an input of this name. All in lower case.
std::vector<std::string> successorsOf(const std::string& input) {
    std::vector<std::string> names;
    for (const std::string_view past : {"past_key_values", "past_key_value", "past"}) {
        if (const std::size_t at = input.find(past); at != std::string::npos) {
            names.push_back(std::string(input).replace(at, past.size(), "present"));
        }
    }
    const std::string stem = input.ends_with("_in")     ? input.substr(0, input.size() - 3)
                             : input.starts_with("in_") ? input.substr(3)
                             : input.ends_with('0')     ? input.substr(0, input.size() - 1)
                                                        : input;
    for (const std::string& name : {stem, input}) {
        names.insert(names.end(),
                     {name + "_out", "out_" + name, name + "n", name + "_new", "new_" + name, "next_" + name});
    }
    return names;
}

}  // namespace

std::vector<Carried> carriedBy(const Model& model) {
    const Graph& graph = model.graph;
    std::unordered_map<std::string, ValueId> outputs;
    for (const ValueId id : graph.outputs) {
        if (id != noValue) {
            std::ranges::for_each(graph.value(id).names,
                                  [&](const std::string& name) { outputs.emplace(toLower(name), id); });
        }
    }
    std::vector<Carried> carried;
    const std::vector<ValueId> inputs = graph.requiredInputs();
    for (const ValueId id : inputs) {
        const std::vector<std::string> names = successorsOf(toLower(graph.value(id).name()));
        const auto found = std::ranges::find_if(names, [&](const std::string& name) { return outputs.contains(name); });
        if (found != names.end()) {
            carried.push_back({id, outputs[*found], graph.value(id).name()});
        }
    }
    // State needs something to act on: audio_in and audio_out alone are a plain input and output.
    if (carried.size() == inputs.size() && !carried.empty()) {
        carried.erase(carried.begin());
    }
    for (const StateVariable& variable : variablesOf(model)) {
        const bool isInput = std::ranges::count(graph.inputs, variable.read) > 0;
        carried.push_back(
            {variable.read, variable.written, isInput ? graph.value(variable.read).name() : variable.name, true});
    }
    return carried;
}

}  // namespace graphstep

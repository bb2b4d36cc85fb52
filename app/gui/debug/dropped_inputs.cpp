#include "app/gui/debug/dropped_inputs.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/files.h"
#include "executors/inputs/conversion.h"
#include "executors/inputs/input_names.h"

namespace graphstep {

Value readAsInput(const Model& model, const ValueInfo& input, const std::string& path, const InputChoices& choices) {
    Value value = InputChoices{.files = {{input.name(), path}}, .dims = choices.dims, .image = choices.image}
                      .load(model)
                      .values.at(input.name());
    if (!value.isTensor() || !input.type().containers.empty()) {
        return value;
    }
    // A run adds a missing batch axis.
    Shape batched = value.tensor().shape();
    batched.insert(batched.begin(), 1);
    const bool lacksBatch = !input.type().admits(value.tensor().shape()) && input.type().admits(batched);
    return conform(lacksBatch ? value.tensor().reshaped(batched) : value.tensor(), input.type(),
                   "the input '" + input.name() + "'");
}

std::vector<std::string> inputsFitting(const Model& model, const std::string& path, const InputChoices& choices) {
    const std::vector<ValueId> inputs = model.graph.requiredInputs();
    std::vector<std::string> fitting;
    std::string reason;
    for (const ValueId id : inputs) {
        try {
            static_cast<void>(readAsInput(model, model.graph.value(id), path, choices));
            fitting.push_back(model.graph.value(id).name());
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::InvalidInput) {
                throw;
            }
            reason = reason.empty() ? error.what() : reason;
        }
    }
    if (fitting.empty()) {
        fail(ErrorKind::InvalidInput, "{} fits no input{}{}", fileName(path), reason.empty() ? "" : ": " + reason,
             inputs.size() == 1 ? "" : ". " + inputList(model));
    }
    const std::string file = fileName(path);
    std::ranges::stable_sort(fitting, {}, [&](const std::string& name) {
        return file.starts_with(name + '.') ? 0 : choices.files.contains(name) ? 2 : 1;
    });
    return fitting;
}

}  // namespace graphstep

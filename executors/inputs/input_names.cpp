#include "executors/inputs/input_names.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

bool isElided(const ValueInfo& info) {
    return info.weight && info.weight->availability() == Weight::Availability::Elided;
}

std::vector<const ValueInfo*> feedable(const Model& model) {
    std::vector<const ValueInfo*> all;
    for (const ValueId id : model.graph.inputs) {
        all.push_back(&model.graph.value(id));
    }
    for (const ValueInfo& info : model.graph.values) {
        if (isElided(info)) {
            all.push_back(&info);
        }
    }
    return all;
}

std::vector<std::string> feedableNames(const Model& model) {
    std::vector<std::string> names;
    for (const ValueInfo* info : feedable(model)) {
        names.insert(names.end(), info->names.begin(), info->names.end());
    }
    return names;
}

std::optional<Shape> settledShape(const ValueInfo& input, const Feeds& feeds) {
    for (const std::string& name : input.names) {
        if (const auto chosen = feeds.shapes.find(name); chosen != feeds.shapes.end()) {
            return chosen->second;
        }
    }
    const std::optional<std::vector<Dimension>>& dims = input.type().dims;
    if (!dims) {
        return std::nullopt;
    }
    Shape shape;
    for (const Dimension& dimension : *dims) {
        const auto chosen = feeds.dims.find(dimension.symbol);
        shape.push_back(chosen != feeds.dims.end() ? chosen->second : dimension.extent);
    }
    return shape;
}

std::string inputTypes(const Model& model) {
    constexpr std::size_t mostListed = 6;
    const std::vector<ValueId> ids = model.graph.requiredInputs();
    std::vector<std::string> inputs;
    for (const ValueId id : std::span(ids).first(std::min(ids.size(), mostListed))) {
        inputs.push_back(text("'{}' {}", model.graph.value(id).name(), describe(model.graph.value(id).type())));
    }
    return ids.empty()
               ? "none"
               : join(inputs, ", ") + (ids.size() > mostListed ? text(" and {} more", ids.size() - mostListed) : "");
}

std::string inputList(const Model& model) {
    return model.graph.requiredInputs().empty() ? "The model has no inputs" : "Its inputs are " + inputTypes(model);
}

const ValueInfo& inputNamed(const Model& model, const std::string& name) {
    for (const ValueInfo* info : feedable(model)) {
        if (std::ranges::count(info->names, name) > 0) {
            return *info;
        }
    }
    const std::string hint = suggestion(name, feedableNames(model));
    fail(ErrorKind::InvalidInput, "the model has no input '{}'{} {}", name, hint.empty() ? "." : hint,
         inputList(model));
}

}  // namespace graphstep

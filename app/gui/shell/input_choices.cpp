#include "app/gui/shell/input_choices.h"

#include <algorithm>

namespace graphstep {

Feeds InputChoices::load(const Model& model) const {
    Feeds feeds{.shapes = shapes, .dims = dims, .seed = seed};
    for (const std::string& path : {weightsArchive, archive}) {
        if (!path.empty()) {
            feedAll(feeds, model, path);
        }
    }
    for (const auto& [input, path] : files) {
        if (isImageFile(path)) {
            feedImage(feeds, model, input, path, {layout, resize, normalization, bgr});
        } else {
            feedOne(feeds, model, input, path);
        }
    }
    return feeds;
}

void InputChoices::keepThoseOf(const Model& model) {
    const auto isGone = [&](const auto& entry) {
        return std::ranges::count(model.graph.inputs, model.graph.findValue(entry.first)) == 0;
    };
    std::erase_if(files, isGone);
    std::erase_if(shapes, isGone);
    const std::vector<std::string> symbols = symbolicDimensions(model);
    std::erase_if(dims, [&](const auto& entry) { return std::ranges::count(symbols, entry.first) == 0; });
}

std::vector<std::string> symbolicDimensions(const Model& model) {
    std::vector<std::string> symbols;
    for (const ValueId input : model.graph.requiredInputs()) {
        for (const Dimension& dimension : model.graph.value(input).type().dims.value_or(std::vector<Dimension>())) {
            if (!dimension.isFixed() && !dimension.symbol.empty() &&
                std::ranges::count(symbols, dimension.symbol) == 0) {
                symbols.push_back(dimension.symbol);
            }
        }
    }
    return symbols;
}

}  // namespace graphstep

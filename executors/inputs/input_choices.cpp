#include "executors/inputs/input_choices.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/inputs/input_files.h"

namespace graphstep {

Feeds InputChoices::load(const Model& model, std::map<std::string, Value> given) const {
    Feeds feeds{.values = std::move(given), .shapes = shapes, .dims = dims, .seed = seed};
    for (const std::string& path : {weightsArchive, archive}) {
        if (!path.empty()) {
            feedAll(feeds, model, path);
        }
    }
    for (const auto& [input, path] : files) {
        if (isImageFile(path)) {
            feedImage(feeds, model, input, path, image);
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

Shape parseShape(std::string_view written, const std::string& input) {
    std::string list(written);
    std::erase_if(list, [](char letter) { return letter == '[' || letter == ']'; });
    for (const std::string_view times : {"x", "×"}) {
        for (std::size_t at = list.find(times); at != std::string::npos; at = list.find(times, at)) {
            list.replace(at, times.size(), ",");
        }
    }
    Shape shape;
    for (const std::string_view part : split(list, ',')) {
        const std::optional<std::int64_t> extent = parseInteger(part);
        if (!extent || *extent < 0) {
            fail(ErrorKind::InvalidInput, "the shape of '{}' holds '{}'; write whole numbers, as in 1,3,224,224", input,
                 part);
        }
        shape.push_back(*extent);
    }
    return shape;
}

std::vector<std::string> symbolicDimensions(const Model& model) {
    std::vector<std::string> symbols;
    for (const ValueId input : model.graph.requiredInputs()) {
        const TypeInfo& type = model.graph.value(input).type();
        if (!type.dims) {
            continue;
        }
        for (const Dimension& dimension : *type.dims) {
            if (!dimension.isFixed() && !dimension.symbol.empty() &&
                std::ranges::count(symbols, dimension.symbol) == 0) {
                symbols.push_back(dimension.symbol);
            }
        }
    }
    return symbols;
}

}  // namespace graphstep

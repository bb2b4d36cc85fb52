#include "app/cli/loading.h"

#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/read_model.h"
#include "core/formats/tensor_files.h"

namespace graphstep::cli {
namespace {

bool isArrayArchive(const std::string& path) {
    return !path.empty() && isTensorArchive(path);
}

/// Splits NAME=VALUE. Names may hold '=' too, so the name of an input is tried first.
std::pair<std::string, std::string> splitAssignment(const Model& model, const std::string& argument,
                                                    std::string_view flag, std::string_view form) {
    std::size_t at = argument.find('=');
    if (at == std::string::npos) {
        fail(ErrorKind::InvalidInput, "{} takes {}, but is given '{}'", flag, form, argument);
    }
    for (std::size_t later = at; later != std::string::npos; later = argument.find('=', later + 1)) {
        at = model.graph.findValue(argument.substr(0, later)) != noValue ? later : at;
    }
    return {argument.substr(0, at), argument.substr(at + 1)};
}

std::int64_t parseExtent(std::string_view word, const std::string& argument) {
    const std::optional<std::int64_t> extent = parseInteger(word);
    if (!extent || *extent < 0) {
        fail(ErrorKind::InvalidInput, "'{}' in '{}' is not a whole number of 0 or more", word, argument);
    }
    return *extent;
}

}  // namespace

ModelPointer loadModel(const std::string& path, const std::string& weights) {
    return readModel(path, {.weightsPath = isArrayArchive(weights) ? std::string() : weights});
}

Feeds loadFeeds(const Model& model, const FeedArguments& arguments) {
    Feeds feeds{.seed = arguments.seed};
    if (isArrayArchive(arguments.weights)) {
        for (NamedValue& weight : readTensorFile(arguments.weights)) {
            feeds.values[weight.name] = std::move(weight.value);
        }
    }
    if (!arguments.inputs.empty()) {
        feedAll(feeds, model, arguments.inputs);
    }
    for (const std::string& argument : arguments.shapes) {
        const auto [input, extents] = splitAssignment(model, argument, "--shape", "NAME=1,3,224,224");
        Shape& shape = feeds.shapes[input] = {};
        for (const std::string_view word : split(extents, extents.find('x') != std::string::npos ? 'x' : ',')) {
            shape.push_back(parseExtent(word, argument));
        }
    }
    for (const std::string& argument : arguments.dims) {
        const auto [symbol, extent] = splitAssignment(model, argument, "--dim", "NAME=N");
        feeds.dims[symbol] = parseExtent(extent, argument);
    }
    for (const std::string& argument : arguments.namedInputs) {
        const auto [input, path] = splitAssignment(model, argument, "--input", "NAME=FILE");
        if (isImageFile(path)) {
            feedImage(feeds, model, input, path, arguments.image);
        } else {
            feedOne(feeds, model, input, path);
        }
    }
    return feeds;
}

Engine engineOf(const std::string& choice, const Arguments& arguments) {
    Engine engine = parseEngine(choice);
    engine.limit = arguments.engineTimeout ? std::chrono::seconds(*arguments.engineTimeout) : engine.limit;
    engine.threads = arguments.feeds.threads;
    return engine;
}

void reportInputs(const Model& model, const BoundInputs& inputs) {
    for (const std::string& note : inputs.notes) {
        printNote(note);
    }
    constexpr std::size_t mostListed = 6;
    std::vector<std::string> listed;
    for (const std::string& input : std::span(inputs.synthetic).first(std::min(inputs.synthetic.size(), mostListed))) {
        const auto value = inputs.values.find(&model.graph.value(model.graph.findValue(input)));
        listed.push_back(value != inputs.values.end() ? text("'{}' {}", input, describe(value->second)) : input);
    }
    if (!listed.empty()) {
        const std::size_t more = inputs.synthetic.size() - listed.size();
        printNote(text("generated values for {}{}", join(listed, ", "), more > 0 ? text(" and {} more", more) : ""));
    }
}

NodeLocation requireNode(const Model& model, const std::string& name) {
    const NodeLocation location = findNode(model, name);
    if (location.node == nullptr) {
        std::vector<std::string> names;
        for (const Graph* graph : allGraphs(model.graph)) {
            for (const Node& node : graph->nodes) {
                names.push_back(node.name);
            }
        }
        fail(ErrorKind::InvalidInput, "there is no node '{}'{}", name, suggestion(name, names));
    }
    return location;
}

}  // namespace graphstep::cli

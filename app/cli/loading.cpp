#include "app/cli/loading.h"

#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/tensor_files.h"
#include "core/graph/unread.h"
#include "executors/inputs/input_choices.h"
#include "executors/opening.h"
#include "executors/ops/op_table.h"

namespace graphstep::cli {
namespace {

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

ModelPointer modelToRun(const ModelPointer& model, const Arguments& arguments) {
    if (!arguments.lenient) {
        return model;
    }
    ModelPointer lenient = leniently(model);
    for (const std::string& part : ignoredParts(lenient->graph)) {
        printNote(text("{}: ignoring {}; the numbers may be wrong", fileName(model->path), part));
    }
    return lenient;
}

Feeds loadFeeds(const Model& model, const FeedArguments& arguments) {
    InputChoices choices{.archive = arguments.inputs, .seed = arguments.seed, .image = arguments.image};
    for (const std::string& argument : arguments.shapes) {
        const auto [input, extents] = splitAssignment(model, argument, "--shape", "NAME=1,3,224,224");
        choices.shapes[input] = parseShape(extents, input);
    }
    for (const std::string& argument : arguments.dims) {
        const auto [symbol, extent] = splitAssignment(model, argument, "--dim", "NAME=N");
        choices.dims[symbol] = parseExtent(extent, argument);
    }
    for (const std::string& argument : arguments.namedInputs) {
        const auto [input, path] = splitAssignment(model, argument, "--input", "NAME=FILE");
        choices.files[input] = path;
    }
    // These need not be named after this model's weights, since they may be for the other side of a comparison.
    std::map<std::string, Value> weights;
    if (areWeightsFed(arguments.weights)) {
        for (NamedValue& weight : readTensorFile(arguments.weights, typesIn(model.graph))) {
            weights[weight.name] = std::move(weight.value);
        }
    }
    return choices.load(model, std::move(weights));
}

Feeds loadFeeds(const Model& a, const Model* b, const FeedArguments& arguments) {
    try {
        return loadFeeds(a, arguments);
    } catch (const Error& error) {
        if (b == nullptr || error.kind() != ErrorKind::InvalidInput) {
            throw;
        }
        try {
            return loadFeeds(*b, arguments);
        } catch (const Error&) {
            throw Error(error.kind(), error.message(), error.place());
        }
    }
}

Engine engineOf(const std::string& choice, const Arguments& arguments) {
    Engine engine = parseEngine(choice);
    engine.limit = arguments.engineTimeout ? std::chrono::seconds(*arguments.engineTimeout) : engine.limit;
    engine.threads = arguments.feeds.threads;
    for (const std::string& option : arguments.engineOptions) {
        const auto takes = [&](const std::string& side) {
            Engine other = parseEngine(side);
            return applyOption(other, option);
        };
        if (!applyOption(engine, option) && !takes(arguments.engine) && !takes(arguments.otherEngine)) {
            fail(ErrorKind::InvalidInput,
                 "no chosen engine takes '{}'. onnxruntime takes optimization, custom-ops and its own dotted keys; "
                 "openvino takes precision, custom-ops and its own keys in capitals",
                 option);
        }
    }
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

}  // namespace graphstep::cli

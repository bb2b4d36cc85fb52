#include "executors/inputs/feeds.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/formats/onnx/value_files.h"
#include "core/formats/tensor_files.h"
#include "executors/inputs/conversion.h"
#include "executors/inputs/generation.h"
#include "executors/inputs/input_names.h"

namespace graphstep {
namespace {

using Symbols = std::map<std::string, std::int64_t>;

template <typename T>
const T* findByAnyName(const std::map<std::string, T>& entries, const ValueInfo& info) {
    for (const std::string& name : info.names) {
        if (const auto found = entries.find(name); found != entries.end()) {
            return &found->second;
        }
    }
    return nullptr;
}

NamedValue readProto(const std::string& path, const TypeInfo& type) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        return parseFile(*file, [&](std::string_view bytes) {
            return onnxformat::parseValue(bytes, type.containers.empty() ? ValueKind::Tensor : type.containers.front());
        });
    } catch (const Error& error) {
        throw error.within(path);
    }
}

void feedFolder(Feeds& feeds, const Model& model, const std::string& folder) {
    std::vector<ValueId> order = model.graph.requiredInputs();
    std::ranges::copy_if(model.graph.inputs, std::back_inserter(order),
                         [&](ValueId id) { return model.graph.value(id).weight != nullptr; });
    bool hasFed = false;
    for (std::size_t i = 0; i < order.size(); ++i) {
        const ValueInfo& input = model.graph.value(order[i]);
        if (const std::string path = text("{}/input_{}.pb", folder, i); std::filesystem::exists(path)) {
            NamedValue named = readProto(path, input.type());
            // The name in the file outranks its number, when it is the name of an input.
            const bool isNamed =
                std::ranges::any_of(order, [&](ValueId id) { return model.graph.value(id).name() == named.name; });
            feeds.values[isNamed ? named.name : input.name()] = std::move(named.value);
            hasFed = true;
        } else if (const std::string array = text("{}/{}.npy", folder, input.name());
                   input.name().find('/') == std::string::npos && std::filesystem::exists(array)) {
            feedOne(feeds, model, input.name(), array);
            hasFed = true;
        }
    }
    if (!hasFed && !model.graph.requiredInputs().empty()) {
        fail(ErrorKind::InvalidInput, "{} holds neither input_0.pb nor a .npy file named after an input. {}", folder,
             inputList(model));
    }
}

/// Extents of symbols: those that the user set, then those that fed or shaped inputs show.
Symbols knownSymbols(const Model& model, const Feeds& feeds) {
    Symbols symbols = feeds.dims;
    for (const ValueId id : model.graph.inputs) {
        const ValueInfo& input = model.graph.value(id);
        const Value* value = findByAnyName(feeds.values, input);
        const Shape* shape =
            value != nullptr && value->isTensor() ? &value->tensor().shape() : findByAnyName(feeds.shapes, input);
        for (std::size_t axis = 0;
             shape != nullptr && input.type().dims && axis < std::min(shape->size(), input.type().dims->size());
             ++axis) {
            symbols.emplace((*input.type().dims)[axis].symbol, (*shape)[axis]);
        }
    }
    // A symbol's default comes from the first input that has it, so that all agree.
    for (const ValueId id : model.graph.requiredInputs()) {
        const ValueInfo& input = model.graph.value(id);
        for (std::size_t axis = 0; input.type().dims && axis < input.type().dims->size(); ++axis) {
            if (const std::string& symbol = (*input.type().dims)[axis].symbol; symbol.find('+') == std::string::npos) {
                symbols.emplace(symbol, defaultExtent(input, axis));
            }
        }
    }
    symbols.erase("");
    return symbols;
}

/// Exporters name the length of a mask "past + new", or "total_sequence_length".
std::optional<std::int64_t> extentOf(const std::string& symbol, const Symbols& symbols, const Feeds& feeds) {
    if (symbol == "total_sequence_length" && !feeds.dims.contains(symbol)) {
        if (const auto sum = extentOf("past_sequence_length + sequence_length", symbols, feeds)) {
            return sum;
        }
    }
    if (const auto found = symbols.find(symbol); found != symbols.end()) {
        return found->second;
    }
    std::optional<std::int64_t> sum;
    for (const std::string_view term : split(symbol, '+')) {
        const auto found = symbols.find(std::string(term));
        const std::optional<std::int64_t> extent = found != symbols.end() ? found->second : parseInteger(term);
        if (!extent || *extent > INT32_MAX) {
            return std::nullopt;
        }
        sum = sum.value_or(0) + *extent;
    }
    return sum;
}

Shape shapeFor(const ValueInfo& input, const Feeds& feeds, const Symbols& symbols) {
    const TypeInfo& type = input.type();
    Shape shape;
    if (const Shape* chosen = findByAnyName(feeds.shapes, input)) {
        shape = *chosen;
    } else if (!type.dims) {
        fail(ErrorKind::InvalidInput,
             "the input '{}' has no declared rank; give it a value or a shape (--shape '{}=1,3')", input.name(),
             input.name());
    } else {
        for (const Dimension& dimension : *type.dims) {
            shape.push_back(
                dimension.isFixed()
                    ? dimension.extent
                    : extentOf(dimension.symbol, symbols, feeds).value_or(defaultExtent(input, shape.size())));
        }
    }
    if (!type.admits(shape)) {
        fail(ErrorKind::InvalidInput, "the input '{}' wants {}, but is given the shape {}", input.name(),
             describe(type), describe(shape));
    }
    return shape;
}

Value conformInput(const ValueInfo& input, const Value& given, std::vector<std::string>& notes) {
    const TypeInfo& type = input.type();
    const std::string subject = text("the input '{}'", input.name());
    if (!type.containers.empty()) {
        if (given.kind() != type.containers.front() && type.containers.front() != ValueKind::Optional) {
            fail(ErrorKind::InvalidInput, "{} wants {}, but is given {}", subject, describe(type), describe(given));
        }
        return given.kind() == type.containers.front() ? given : Value::optional(given);
    }
    if (!given.isTensor()) {
        fail(ErrorKind::InvalidInput, "{} wants {}, but is given {}", subject, describe(type), describe(given));
    }
    const Tensor tensor = conform(given.tensor(), type, subject);
    if (tensor.dtype() != given.tensor().dtype()) {
        notes.push_back(
            text("{} is converted from {} to {}", subject, name(given.tensor().dtype()), name(tensor.dtype())));
    }
    return tensor;
}

void requireKnownNames(const Model& model, const Feeds& feeds) {
    for (const auto& [name, shape] : feeds.shapes) {
        static_cast<void>(inputNamed(model, name));
    }
    std::vector<std::string> symbols;
    for (const ValueId id : model.graph.inputs) {
        for (const Dimension& dimension : model.graph.value(id).type().dims.value_or(std::vector<Dimension>())) {
            if (!dimension.symbol.empty()) {
                symbols.push_back(dimension.symbol);
            }
        }
    }
    for (const auto& [symbol, extent] : feeds.dims) {
        if (std::ranges::count(symbols, symbol) == 0) {
            const std::string hint = suggestion(symbol, symbols);
            fail(ErrorKind::InvalidInput, "no input has a dimension '{}'{} {}", symbol, hint.empty() ? "." : hint,
                 inputList(model));
        }
    }
}

}  // namespace

void feedAll(Feeds& feeds, const Model& model, const std::string& path) {
    if (std::filesystem::is_directory(path)) {
        feedFolder(feeds, model, path);
        return;
    }
    std::vector<NamedValue> values = readTensorFile(path);
    const std::vector<std::string> names = feedableNames(model);
    const std::set<std::string> known(names.begin(), names.end());
    const std::vector<ValueId> required = model.graph.requiredInputs();
    if (std::ranges::none_of(values, [&](const NamedValue& value) { return known.contains(value.name); }) &&
        !values.empty()) {
        // np.save and np.savez(f, x) give no name, which leaves no doubt when there is one array and one input.
        if (values.size() != 1 || required.size() != 1 || !(values[0].name.empty() || values[0].name == "arr_0")) {
            std::vector<std::string> keys;
            for (const NamedValue& value : std::span(values).first(std::min<std::size_t>(values.size(), 8))) {
                keys.push_back(
                    text("{} {}", value.name.empty() ? "an unnamed" : "'" + value.name + "'", describe(value.value)));
            }
            fail(ErrorKind::InvalidInput, "{} holds {}, and none is named after an input of the model. {}", path,
                 join(keys, ", "), inputList(model));
        }
        values[0].name = model.graph.value(required[0]).name();
    }
    for (NamedValue& value : values) {
        feeds.values[value.name] = std::move(value.value);
    }
}

void feedOne(Feeds& feeds, const Model& model, const std::string& inputName, const std::string& path) {
    const ValueInfo& input = inputNamed(model, inputName);
    const bool isContainer = !input.type().containers.empty() && fileExtension(path) == ".pb";
    const std::vector<NamedValue> values =
        isContainer ? std::vector{readProto(path, input.type())} : readTensorFile(path);
    const auto found = std::ranges::find_if(values, [&](const NamedValue& value) {
        return values.size() == 1 || std::ranges::count(input.names, value.name) > 0;
    });
    if (found == values.end()) {
        fail(ErrorKind::InvalidInput, "{} holds {}, and none is called '{}'", path,
             counted(std::ssize(values), "array"), inputName);
    }
    for (const std::string& name : input.names) {
        feeds.values.erase(name);
    }
    feeds.values[inputName] = found->value;
}

Shape generatedShape(const Model& model, const ValueInfo& input, const Feeds& feeds) {
    return shapeFor(input, feeds, knownSymbols(model, feeds));
}

BoundInputs bindInputs(const Model& model, const Feeds& feeds) {
    if (!model.cannotRun.empty()) {
        throw Error(ErrorKind::Unsupported, model.cannotRun, model.path);
    }
    requireKnownNames(model, feeds);
    const Symbols symbols = knownSymbols(model, feeds);
    BoundInputs bound;
    std::map<std::string, Value> unused = feeds.values;
    for (const ValueInfo* info : feedable(model)) {
        if (const Value* given = findByAnyName(feeds.values, *info)) {
            bound.values[info] = conformInput(*info, *given, bound.notes);
        } else if (!info->weight || isElided(*info)) {
            bound.values[info] = info->weight
                                     ? Value(generateWeight(*info, feeds.seed))
                                     : generateInput(model.graph, *info, shapeFor(*info, feeds, symbols), feeds.seed);
            bound.synthetic.push_back(info->name());
        }
        for (const std::string& name : info->names) {
            unused.erase(name);
        }
    }
    if (!unused.empty()) {
        const std::string& first = unused.begin()->first;
        bound.notes.push_back(text("ignored '{}'{}, which the model has no input for{}", first,
                                   unused.size() > 1 ? text(" and {} more", unused.size() - 1) : "",
                                   suggestion(first, bound.synthetic)));
    }
    return bound;
}

}  // namespace graphstep

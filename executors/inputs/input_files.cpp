#include "executors/inputs/input_files.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <span>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/formats/arrays/json_arrays.h"
#include "core/formats/identify.h"
#include "core/formats/onnx/value_files.h"
#include "core/formats/tensor_files.h"
#include "core/tensor/packing.h"
#include "executors/inputs/input_names.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view oneTensorExtensions[] = {".pb", ".npy", ".raw", ".bin"};

NamedValue readContainer(const std::string& path, const TypeInfo& type) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    try {
        return parseFile(
            *file, [&](std::string_view bytes) { return onnxformat::parseValue(bytes, type.containers.front()); });
    } catch (const Error& error) {
        throw error.within(path);
    }
}

/// Bare elements do not say their type, so a longer file is never taken for a larger extent: it may be f64 for f32.
Tensor readRaw(const std::string& path, const ValueInfo& input, const Feeds& feeds) {
    const DType type = input.type().dtype;
    std::optional<Shape> shape = settledShape(input, feeds);
    if (!shape || type == DType::Unknown || type == DType::String) {
        fail(ErrorKind::InvalidInput,
             "{} holds raw bytes, and the input '{}' is {}; give its shape with --shape, or save the array as .npy",
             path, input.name(), describe(input.type()));
    }
    const bool isOpen = std::ranges::count(*shape, -1) > 0;
    std::ranges::replace(*shape, -1, 1);
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    if (const std::int64_t wanted = packedSize(type, *shape); wanted != file->size()) {
        fail(ErrorKind::InvalidInput, "{} holds {} of raw data, and the input '{}' takes {} as {}{}{}", path,
             counted(file->size(), "byte"), input.name(), groupedDigits(wanted), name(type), describe(*shape),
             isOpen ? text("; it is {}, so give its extents with --shape or --dim", describe(input.type())) : "");
    }
    return parseFile(*file, [&](std::string_view bytes) { return unpack(type, *shape, bytes); });
}

std::vector<NamedValue> readFor(const ValueInfo& input, const std::string& path, const Feeds& feeds) {
    const std::string extension = fileExtension(path);
    if (!input.type().containers.empty() && extension == ".pb") {
        return {readContainer(path, input.type())};
    }
    const WantedType wanted = [&](const std::string&) { return input.type().dtype; };
    if (extension != ".bin" && extension != ".raw") {
        return readTensorFile(path, wanted);
    }
    // Raw data has no signature, so here the name counts. By chance it may start as JSON or protobuf does.
    const FileIdentity identity = identify(path);
    try {
        if (identity.kind == FileKind::Tensors || identity.kind == FileKind::Foreign) {
            return readTensorFile(path, wanted);
        }
    } catch (const Error&) {
        if (identity.store != TensorStore::OnnxProto && identity.store != TensorStore::Json) {
            throw;
        }
    }
    return {{.value = readRaw(path, input, feeds)}};
}

/// A typed value is JSON: 0.5, true, "word" or [[101, 102]].
bool isLiteral(const std::string& word) {
    std::error_code absent;
    return !fs::exists(word, absent) &&
           (word.starts_with('[') || word.starts_with('"') || word == "true" || word == "false" || parseReal(word));
}

std::vector<NamedValue> parseLiteral(const std::string& word, const ValueInfo& input) {
    try {
        return arrays::parseJsonArrays(word, [&](const std::string&) { return input.type().dtype; });
    } catch (const Error& error) {
        throw Error(ErrorKind::InvalidInput, error.what(), text("the value of '{}'", input.name()));
    }
}

void feed(Feeds& feeds, const ValueInfo& input, const std::string& name, Value value) {
    for (const std::string& other : input.names) {
        feeds.values.erase(other);
    }
    feeds.values[name] = std::move(value);
}

std::optional<std::string> fileWithStem(const std::string& folder, const std::string& stem) {
    for (const std::string_view extension : oneTensorExtensions) {
        std::error_code absent;
        if (std::string path = text("{}/{}{}", folder, stem, extension);
            stem.find('/') == std::string::npos && fs::exists(path, absent)) {
            return path;
        }
    }
    return std::nullopt;
}

void feedFolder(Feeds& feeds, const Model& model, const std::string& folder) {
    const Graph& graph = model.graph;
    std::vector<ValueId> order = graph.requiredInputs();
    std::ranges::copy_if(graph.inputs, std::back_inserter(order),
                         [&](ValueId id) { return graph.value(id).weight != nullptr; });
    const auto inputCalled = [&](const std::string& name) -> const ValueInfo* {
        const auto found = std::ranges::find_if(order, [&](ValueId id) { return graph.value(id).name() == name; });
        return found != order.end() ? &graph.value(*found) : nullptr;
    };
    bool hasFed = false;
    for (std::size_t i = 0; i < order.size(); ++i) {
        const ValueInfo& input = graph.value(order[i]);
        const std::string numbered = text("input_{}", i);
        std::optional<std::string> path = fileWithStem(folder, numbered);
        // Keras calls its first input "input_1", and then input_1.npy is not the second.
        if (!path || fileExtension(*path) != ".pb") {
            const std::optional<std::string> named = fileWithStem(folder, input.name());
            path = named || inputCalled(numbered) != nullptr ? named : path;
        }
        if (path) {
            NamedValue named = readFor(input, *path, feeds).at(0);
            // The name in the file outranks its number, when it is the name of an input.
            const ValueInfo& target = inputCalled(named.name) != nullptr ? *inputCalled(named.name) : input;
            feed(feeds, target, target.name(), std::move(named.value));
            hasFed = true;
        }
    }
    if (!hasFed && !graph.requiredInputs().empty()) {
        fail(ErrorKind::InvalidInput,
             "{} holds no .pb, .npy, .raw or .bin file that is called input_0 or is named after an input. {}", folder,
             inputList(model));
    }
}

/// np.save gives no name, and np.savez(f, a, b) numbers its arrays.
std::optional<std::size_t> positionOf(const std::string& key) {
    for (const std::string_view prefix : {"arr_", "input_"}) {
        if (const auto number = key.starts_with(prefix) ? parseInteger(key.substr(prefix.size())) : std::nullopt) {
            return *number;
        }
    }
    return key.empty() ? std::optional<std::size_t>(0) : std::nullopt;
}

/// There is no doubt only if each input gets exactly one.
void nameByPosition(std::vector<NamedValue>& values, const Model& model, const std::string& path) {
    const std::vector<ValueId> required = model.graph.requiredInputs();
    std::set<std::size_t> positions;
    for (const NamedValue& value : values) {
        positions.insert(positionOf(value.name).value_or(required.size()));
    }
    if (values.size() != required.size() || positions.size() != required.size() ||
        *positions.rbegin() >= required.size()) {
        std::vector<std::string> keys;
        for (const NamedValue& value : std::span(values).first(std::min<std::size_t>(values.size(), 8))) {
            keys.push_back(
                text("{} {}", value.name.empty() ? "an unnamed" : "'" + value.name + "'", describe(value.value)));
        }
        fail(ErrorKind::InvalidInput, "{} holds {}, and none is named after an input of the model. {}", path,
             join(keys, ", "), inputList(model));
    }
    for (NamedValue& value : values) {
        value.name = model.graph.value(required[positionOf(value.name).value_or(0)]).name();
    }
}

}  // namespace

void feedAll(Feeds& feeds, const Model& model, const std::string& path) {
    if (std::error_code absent; fs::is_directory(path, absent)) {
        feedFolder(feeds, model, path);
        return;
    }
    const std::vector<ValueId> required = model.graph.requiredInputs();
    const WantedType named = typesIn(model.graph);
    const WantedType wanted = [&](const std::string& key) {
        const std::size_t position = positionOf(key).value_or(required.size());
        return named(key) == DType::Unknown && position < required.size()
                   ? model.graph.value(required[position]).type().dtype
                   : named(key);
    };
    const std::string extension = fileExtension(path);
    const bool isRaw = required.size() == 1 && (extension == ".bin" || extension == ".raw");
    feedArrays(feeds, model,
               isRaw ? readFor(model.graph.value(required[0]), path, feeds) : readTensorFile(path, wanted), path);
}

void feedArrays(Feeds& feeds, const Model& model, std::vector<NamedValue> values, const std::string& path) {
    const std::vector<std::string> names = feedableNames(model);
    const std::set<std::string> known(names.begin(), names.end());
    if (!values.empty() &&
        std::ranges::none_of(values, [&](const NamedValue& value) { return known.contains(value.name); })) {
        nameByPosition(values, model, path);
    }
    for (NamedValue& value : values) {
        feeds.values[value.name] = std::move(value.value);
    }
}

void feedOne(Feeds& feeds, const Model& model, const std::string& inputName, const std::string& path) {
    const ValueInfo& input = inputNamed(model, inputName);
    const std::vector<NamedValue> values = isLiteral(path) ? parseLiteral(path, input) : readFor(input, path, feeds);
    const auto found = std::ranges::find_if(values, [&](const NamedValue& value) {
        return values.size() == 1 || std::ranges::count(input.names, value.name) > 0;
    });
    if (found == values.end()) {
        fail(ErrorKind::InvalidInput, "{} holds {}, and none is called '{}'", path,
             counted(std::ssize(values), "array"), inputName);
    }
    feed(feeds, input, inputName, found->value);
}

}  // namespace graphstep

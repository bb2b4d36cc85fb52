#include "core/formats/tosa/tosa_format.h"

#include <algorithm>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/arrays/npy.h"
#include "core/formats/pasted_text.h"
#include "core/formats/tosa/document.h"
#include "core/formats/tosa/tosa_dialect.h"
#include "core/tensor/convert.h"

namespace graphstep::tosaformat {
namespace {

using records::openFlatbuffer;
using records::openJson;

bool isFlatbuffer(std::string_view bytes) {
    return bytes.size() >= 8 && bytes.substr(4, 4) == "TOSA";
}

Model readGraph(const Record& root, const Source& source) {
    Model model{.format = "tosa", .dialect = &dialect};
    buildGraph(readDocument(root, source, model), model);
    return model;
}

Model readFlatbuffer(const Source& source) {
    return readGraph(*openFlatbuffer(source.content), source);
}

/// Test folders keep narrow types in wider ones, or as bare codes, and unsigned data under signed types.
Tensor asDeclared(const Tensor& stored, const TypeInfo& declared) {
    const DType from = stored.dtype();
    const DType to = declared.dtype;
    if (to == DType::Unknown || (from == to && declared.admits(stored.shape()))) {
        return stored;
    }
    if (declared.admits(stored.shape())) {
        const bool isCodes = isFloat(to) ? bitWidth(to) == 8 : isUnsignedInteger(from) && isSignedInteger(to);
        if (isCodes && bitWidth(from) == bitWidth(to)) {
            return stored.reinterpreted(to);
        }
        Tensor converted = convert(stored, to);
        if (isFloat(from) ? isFloat(to)
                          : !isFloat(to) && toVector<std::int64_t>(converted) == toVector<std::int64_t>(stored)) {
            return converted;
        }
    }
    fail(ErrorKind::InvalidFile, "it holds {}, which does not fit {}", describe(stored), describe(declared));
}

/// Makes an array of a test folder the default of an input. If it cannot be read, a run needs that input fed.
void attachInput(Model& model, ValueInfo& input, const std::string& descPath, const std::string& fileName) {
    try {
        const std::string path = fileBeside(descPath, fileName);
        model.companionFiles.push_back(path);
        input.weight = Weight::of(
            asDeclared(arrays::parseNpy(InputFile::open(path)->bytes(), input.declared.dtype), input.declared));
    } catch (const Error& error) {
        const std::string reason = text("the input '{}' is not read from {}: {}. Feed it with --input '{}=FILE'",
                                        input.name(), fileName, error.what(), input.name());
        model.diagnostics.push_back({Severity::Warning, "", reason});
        input.weight = Weight::missing(input.declared.dtype, input.declared.fixedShape().value_or(Shape()), reason);
    }
}

Model readTestFolder(const Record& desc, const Source& source) {
    const std::string path = fileBeside(source.file->path(), desc.string({0, "tosa_file"}));
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    const Source graphSource{file, file->bytes(), source.options};
    Model model;
    try {
        model = isFlatbuffer(file->bytes()) ? readFlatbuffer(graphSource)
                                            : readGraph(*openJson(decodeText(file->bytes())), graphSource);
    } catch (const Error& error) {
        throw error.within(fileName(path));
    }
    model.companionFiles.push_back(path);
    model.metadata.emplace_back("tosa_file", fileName(path));
    if (desc.integer({0, "expected_failure"}, 1) > 0) {
        model.diagnostics.push_back(
            {Severity::Note, "",
             "the test expects this graph to be refused: " + desc.string({0, "expected_failure_desc"})});
    }
    const std::vector<std::string> names = desc.strings({0, "ifm_name"});
    const std::vector<std::string> files = desc.strings({0, "ifm_file"});
    if (names.size() != files.size()) {
        fail(ErrorKind::InvalidFile, "ifm_name lists {} and ifm_file {}, and they must pair up",
             counted(std::ssize(names), "name"), counted(std::ssize(files), "file"));
    }
    std::map<std::string, ValueId> inputs;
    for (const ValueId id : model.graph.inputs) {
        inputs.emplace(model.graph.value(id).name(), id);
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (const auto input = inputs.find(names[i]); input != inputs.end()) {
            attachInput(model, model.graph.values[input->second], source.file->path(), files[i]);
        } else {
            model.diagnostics.push_back(
                {Severity::Warning, "", text("ifm_name lists '{}', which is not an input of the graph", names[i])});
        }
    }
    return model;
}

Model readJson(const Source& source) {
    const Record::Pointer root = openJson(source.content);
    return root->string({0, "tosa_file"}).empty() ? readGraph(*root, source) : readTestFolder(*root, source);
}

/// An object whose first key is one of a graph or of a test, and which has the key that only those have.
bool startsJson(std::string_view rest) {
    if (!rest.starts_with('{')) {
        return false;
    }
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\n\"", 1)));
    constexpr std::string_view firstKeys[] = {"version",  "regions", "tosa_file", "ifm_",          "ofm_",
                                              "expected", "meta",    "variable_", "compatibility", "//"};
    const auto has = [&](std::string_view key) { return rest.find(key) != std::string_view::npos; };
    return std::ranges::any_of(firstKeys, [&](std::string_view key) { return rest.starts_with(key); }) &&
           (has("tosa_file") || has("_major") || (has("regions") && has("blocks")));
}

std::size_t findJson(std::string_view source) {
    return findLine(source, startsJson);
}

}  // namespace

const Format flatbuffer{
    .title = "TOSA flatbuffer", .matches = isFlatbuffer, .hasMagicNumber = true, .read = readFlatbuffer};
const Format json{.title = "TOSA JSON or desc.json", .start = findJson, .read = readJson};

}  // namespace graphstep::tosaformat

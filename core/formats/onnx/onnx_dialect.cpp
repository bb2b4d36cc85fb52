#include "core/formats/onnx/onnx_dialect.h"

#include <algorithm>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/formats/onnx/external_links.h"
#include "core/formats/onnx/graph_writer.h"
#include "core/formats/onnx/onnx_format.h"
#include "core/formats/onnx/schemas.h"
#include "core/formats/onnx/value_files.h"
#include "core/tensor/convert.h"

namespace graphstep::onnxformat {
namespace {

namespace fs = std::filesystem;

bool isStoredFalse(const ValueInfo& flag) {
    try {
        return flag.weight && flag.weight->size() == 1 && toScalar<std::int64_t>(flag.weight->load()) == 0;
    } catch (const Error&) {
        return false;  // A run reports what is wrong with it.
    }
}

void annotate(Graph& graph) {
    constexpr std::size_t trainingMode = 2;
    for (Node& node : graph.nodes) {
        node.mayTrain = node.op == "Dropout" && node.input(trainingMode) != noValue &&
                        !isStoredFalse(graph.value(node.input(trainingMode)));
    }
    markQuantizedValues(graph);
}

std::string decodeAttribute(const Node& node, const Attribute& attribute) {
    constexpr std::string_view typeCodes[] = {"to",         "dtype",     "output_dtype",     "output_datatype",
                                              "stash_type", "precision", "softmax_precision"};
    const auto* code = std::get_if<std::int64_t>(&attribute.value);
    // Another domain may give these names another meaning.
    if (code == nullptr || *code == 0 || !node.domain.empty() || std::ranges::count(typeCodes, attribute.name) == 0) {
        return {};
    }
    try {
        return std::string(name(dtypeFromCode(*code)));
    } catch (const Error&) {
        return {};
    }
}

/// Control flow does; in a function, an equal name is another tensor.
bool seesOuterNames(std::string_view role) {
    return role == "body" || role.ends_with("_branch");
}

std::string writeReproducer(const std::string& folder, const Reproducer& reproducer) {
    const Graph& graph = reproducer.graph;
    const std::string bytes = serializeModel(graph);
    std::vector<FolderFile> files{{"model.onnx", [&](const std::string& path) { writeFile(path, bytes); }}};
    addTestData(files, "test_data_set_0/input", graph, graph.inputs, reproducer.inputs);
    addTestData(files, "test_data_set_0/output", graph, graph.outputs, reproducer.outputs);
    writeFolder(folder, "reproducer", files);
    return "model.onnx and test_data_set_0";
}

EngineModel engineModel(const Model& model, const std::vector<ValueId>& exposed) {
    const std::string outputs = moreOutputs(model.graph, exposed);
    if (model.format != "onnx") {
        return {.bytes = serializeModel(model.graph) + outputs};
    }
    std::error_code isPipe;
    if (const fs::path file = fs::canonical(model.path, isPipe);
        model.companionFiles.empty() && fs::is_regular_file(file, isPipe)) {
        return {.file = file, .bytes = outputs};
    }
    return {.bytes = withResolvedLocations(model) + outputs};
}

constexpr std::string_view engines[] = {"onnxruntime", "openvino"};
constexpr EngineExport engineExport{
    .engines = engines,
    .model = engineModel,
    .label = [](const Graph& graph, ValueId value) { return graph.value(value).name(); },
};

constexpr const Format* formats[] = {&binary, &protobufText, &textualSyntax, &json};

}  // namespace

constinit const Dialect dialect{
    .name = "onnx",
    .title = "ONNX",
    .formats = formats,
    .extensions = "onnx onnxtxt onnxtext pbtxt prototxt textproto json onnxjson",
    .traits = operatorTraits,
    .schema = [](const Graph& /*graph*/, const Node& node) { return operatorSchema(node); },
    .settings = commonSettings,
    .isRedundant = statesDefault,
    .annotate = annotate,
    .seesOuterNames = seesOuterNames,
    .writeReproducer = writeReproducer,
    .engineExport = &engineExport,
    .decodeAttribute = decodeAttribute,
};

}  // namespace graphstep::onnxformat

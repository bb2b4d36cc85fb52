#include "core/formats/onnx/onnx_format.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <onnx/defs/parser.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/onnx/graph_reader.h"
#include "core/formats/onnx/node_count.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/shape_inference.h"
#include "core/formats/onnx/weight_skipper.h"
#include "core/formats/pasted_text.h"
#include "core/formats/tensor_files.h"
#include "core/graph/unread.h"

namespace graphstep::onnxformat {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Opens each external-data file once, and records on the model those that are missing.
class ExternalFiles {
public:
    ExternalFiles(const Source& source, Model& model) : source_(source), model_(model) {
        files_[std::string(ownFile)].file = source.file;
    }

    Weight::Pointer operator()(DType type, const Shape& shape, const std::string& location, std::int64_t offset) {
        if (!files_.contains(location)) {
            files_[location] = open(location);
        }
        const Entry& entry = files_[location];
        return entry.file ? Weight::inFile(type, shape, entry.file, offset) : Weight::missing(type, shape, entry.fault);
    }

private:
    struct Entry {
        std::shared_ptr<const InputFile> file;
        std::string fault;
    };

    Entry open(const std::string& location) {
        // The user's file stands in for the first one; the others of a model with many are sought beside it.
        const std::string& chosen = source_.options.weightsPath;
        const std::string path = !chosen.empty() && files_.size() == 1
                                     ? chosen
                                     : fileBeside(chosen.empty() ? source_.file->path() : chosen, location);
        try {
            std::shared_ptr<const InputFile> file = openWeightsFile(path);
            model_.companionFiles.push_back(path);
            return {.file = std::move(file)};
        } catch (const Error& error) {
            const std::string fault = text("the model's external data is missing: {}", error.what());
            if (model_.cannotRun.empty()) {
                model_.cannotRun = fault + ". Put it there, or name it with --weights";
                model_.missingWeightsFile = path;
                model_.diagnostics.push_back({.message = fault});
            }
            return {.fault = fault};
        }
    }

    const Source& source_;
    Model& model_;
    std::map<std::string, Entry> files_;
};

Metadata metadataOf(const onnx::ModelProto& proto) {
    std::vector<std::string> opsets;
    for (const onnx::OperatorSetIdProto& entry : proto.opset_import()) {
        opsets.push_back(text("{} {}", entry.domain().empty() ? "ai.onnx" : entry.domain(), entry.version()));
    }
    Metadata metadata{{"IR version", std::to_string(proto.ir_version())},
                      {"opsets", join(opsets, ", ")},
                      {"producer", std::string(trim(proto.producer_name() + " " + proto.producer_version()))},
                      {"graph", proto.graph().name()},
                      {"domain", proto.domain()},
                      {"version", proto.model_version() != 0 ? std::to_string(proto.model_version()) : ""},
                      {"description", proto.doc_string()}};
    for (const onnx::StringStringEntryProto& entry : proto.metadata_props()) {
        metadata.emplace_back(entry.key(), entry.value());
    }
    std::erase_if(metadata, [](const auto& entry) { return entry.second.empty(); });
    return metadata;
}

Model modelOf(onnx::ModelProto& proto, const Source& source, const char* format) {
    if (!proto.has_graph()) {
        fail(ErrorKind::InvalidFile,
             "this ONNX data holds no graph; it may be cut off, or be a tensor rather than a model");
    }
    requireWithinLimits(proto);
    Model model{.format = format,
                .dialect = &dialect,
                .listedNodeCount = proto.graph().node_size(),
                .metadata = metadataOf(proto)};
    onnx::GraphProto inferred;
    const bool isInferred = inferShapes(proto, inferred);
    if (!isInferred) {
        model.diagnostics.push_back(
            {.severity = Severity::Warning, .message = "shape inference failed, so only declared shapes are shown"});
    }
    model.graph = readGraph(proto, isInferred ? &inferred : nullptr, ExternalFiles(source, model), model.diagnostics);
    return model;
}

bool isBinary(std::string_view bytes) {
    // The IR version comes first. Without one, the producer's name does; neither tag is a character of text.
    return bytes.size() > 1 && (bytes[0] == 0x08 || bytes[0] == 0x12) && bytes[1] >= 0;
}

Model readBinary(const Source& source) {
    onnx::ModelProto proto;
    if (!proto.ParseFromString(skipWeights(*source.file))) {
        fail(ErrorKind::InvalidFile, "the ONNX data is damaged inside a node, a type or a small tensor");
    }
    return modelOf(proto, source, "onnx");
}

bool startsWithModelField(std::string_view rest) {
    const std::string_view word = rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    const std::string_view after = trim(rest.substr(word.size(), 16));
    const bool opensMessage = word == "graph" || word == "opset_import";
    return (after.starts_with(':') && (opensMessage || word == "ir_version" || word == "producer_name")) ||
           (after.starts_with('{') && opensMessage);
}

std::size_t protobufTextStart(std::string_view text) {
    return findLine(text, startsWithModelField);
}

/// Until 2018 element types were enums, so old files spell them "elem_type: FLOAT".
std::string withNumberedTypes(std::string_view content) {
    std::string result;
    std::size_t copied = 0;
    bool inString = false;
    for (std::size_t at = 0; at < content.size(); ++at) {
        if (content[at] == '\\') {
            ++at;
        } else if (content[at] == '"' || content[at] == '\n') {
            inString = content[at] == '"' && !inString;
        } else if (!inString && content[at] == ':' &&
                   (content.substr(0, at).ends_with("elem_type") || content.substr(0, at).ends_with("data_type") ||
                    content.substr(0, at).ends_with("key_type"))) {
            const std::size_t begin = std::min(content.find_first_not_of(' ', at + 1), content.size());
            const std::size_t end = std::min(content.find_first_of(" \t\n},", begin), content.size());
            if (onnx::TensorProto::DataType code{};
                onnx::TensorProto::DataType_Parse(content.substr(begin, end - begin), &code)) {
                result.append(content.substr(copied, begin - copied)).append(std::to_string(code));
                copied = end;
            }
        }
    }
    return result.append(content.substr(copied));
}

class FirstError : public google::protobuf::io::ErrorCollector {
public:
    void RecordError(int line, int column, absl::string_view message) override {
        if (first.empty()) {
            first = text("line {}, column {}: {}", line + 1, column + 1, std::string(message));
        }
    }
    void RecordWarning(int line, int /*column*/, absl::string_view message) override {
        warnings.push_back(
            {.severity = Severity::Warning, .message = text("line {}: {}", line + 1, std::string(message))});
        // The parser ends its warning about a field that ONNX does not have with the field's name, in quotes.
        if (const std::size_t name = message.find("has no field named"); name != npos && unknownField.empty()) {
            const std::size_t open = message.find('"', name);
            unknownField = text("the field {} at line {}",
                                std::string(message.substr(open, message.rfind('"') + 1 - open)), line + 1);
        }
    }

    std::string first;
    std::vector<Diagnostic> warnings;
    std::string unknownField;  ///< The first, as markUnread() takes it.
};

Model readProtobufText(const Source& source) {
    FirstError errors;
    google::protobuf::TextFormat::Parser parser;
    parser.RecordErrorsTo(&errors);
    parser.AllowUnknownField(true);
    parser.SetRecursionLimit(3 * limits::bodyNesting + 8);
    onnx::ModelProto proto;
    if (!parser.ParseFromString(withNumberedTypes(source.content), &proto)) {
        throw Error(ErrorKind::InvalidFile, errors.first);
    }
    Model model = modelOf(proto, source, "onnx-text");
    model.diagnostics.insert(model.diagnostics.begin(), errors.warnings.begin(), errors.warnings.end());
    if (!errors.unknownField.empty()) {
        markUnread(model.graph, errors.unknownField);
    }
    return model;
}

std::size_t textualSyntaxStart(std::string_view text) {
    return findLine(text, [](std::string_view rest) {
        return rest.starts_with('<') && startsWithModelField(trim(rest.substr(1, 200)));
    });
}

/// libonnx's parser recurses without a limit.
void requireShallow(std::string_view content) {
    constexpr int deepest = 4 * limits::bodyNesting;
    int depth = 0;
    for (std::size_t at = 0; (at = content.find_first_of("{}()\"#", at)) != npos; ++at) {
        if (content[at] == '"' || content[at] == '#') {
            const char closer = content[at] == '"' ? '"' : '\n';
            for (++at; at < content.size() && content[at] != closer; ++at) {
                at += closer == '"' && content[at] == '\\' ? 1 : 0;
            }
        } else if (content[at] == '}' || content[at] == ')') {
            --depth;
        } else if (++depth > deepest) {
            fail(ErrorKind::Limit, "line {}: brackets are nested more than {} deep", lineAt(content, at), deepest);
        }
    }
}

Model readTextualSyntax(const Source& source) {
    requireShallow(source.content);
    const std::string content(source.content);
    onnx::OnnxParser parser(content.c_str());
    onnx::ModelProto proto;
    std::string fault;
    try {
        if (const onnx::Common::Status status = parser.Parse(proto); !status.IsOK()) {
            fault = split(status.ErrorMessage(), '\n').back();
        }
    } catch (const std::exception&) {
        fault = "a number is malformed or out of range";
    }
    if (!fault.empty()) {
        fail(ErrorKind::InvalidFile, "{} {}", parser.GetCurrentPos(), fault);
    }
    return modelOf(proto, source, "onnx-text");
}

/// An object whose first key is a field of a model. Other formats have a "graph" too, but not ONNX's inner keys.
bool startsJson(std::string_view rest) {
    constexpr std::string_view firstKeys[] = {"irVersion", "ir_version", "opsetImport", "opset_import", "producer",
                                              "graph\"",   "doc",        "domain\"",    "functions\""};
    constexpr std::string_view ownKeys[] = {"\"irVersion\"", "\"ir_version\"", "\"elemType\"",
                                            "\"elem_type\"", "\"rawData\"",    "\"raw_data\""};
    const std::string_view first = rest.starts_with('{') ? trim(rest.substr(1, 200)) : "";
    return first.starts_with('"') &&
           std::ranges::any_of(firstKeys, [&](std::string_view key) { return first.substr(1).starts_with(key); }) &&
           std::ranges::any_of(ownKeys, [&](std::string_view key) { return rest.find(key) != npos; });
}

Model readJson(const Source& source) {
    onnx::ModelProto proto;
    if (const absl::Status status = google::protobuf::util::JsonStringToMessage(source.content, &proto); !status.ok()) {
        throw Error(ErrorKind::InvalidFile, std::string(status.message()));
    }
    return modelOf(proto, source, "onnx-text");
}

}  // namespace

const Format binary{.title = "ONNX", .matches = isBinary, .read = readBinary};
const Format protobufText{.title = "ONNX protobuf text", .start = protobufTextStart, .read = readProtobufText};
const Format textualSyntax{.title = "ONNX textual syntax", .start = textualSyntaxStart, .read = readTextualSyntax};
const Format json{
    .title = "ONNX JSON", .start = [](std::string_view text) { return findLine(text, startsJson); }, .read = readJson};

}  // namespace graphstep::onnxformat

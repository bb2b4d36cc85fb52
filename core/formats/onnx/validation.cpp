#include "core/formats/onnx/validation.h"

#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/isolated.h"
#include "core/base/text.h"

namespace graphstep::onnxformat {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view label = "node name: graphstep#";

/// libonnx reports all faults in one text, a line for each node. Each goes to its node's doc string.
void attachFaults(std::string_view report, onnx::GraphProto& graph) {
    for (const std::string_view line : split(report, '\n')) {
        const std::size_t at = line.find(label);
        const std::size_t close = line.find("): ", at);
        if (close != npos) {
            const auto index = parseInteger(line.substr(at + label.size(), close - at - label.size()));
            const std::size_t tag = line.rfind("Error] ");
            if (index && *index >= 0 && *index < graph.node_size()) {
                graph.mutable_node(int(*index))
                    ->set_doc_string(line.substr(tag != npos && tag > close ? tag + 7 : close + 3));
            }
        }
    }
}

std::string inferInChild(onnx::ModelProto& model) {
    onnx::GraphProto& graph = *model.mutable_graph();
    for (int i = 0; i < graph.node_size(); ++i) {
        graph.mutable_node(i)->set_name(text("graphstep#{}", i));
        graph.mutable_node(i)->clear_doc_string();
        graph.mutable_node(i)->clear_metadata_props();
    }
    const auto infer = [&](bool strict) {
        try {
            const onnx::ShapeInferenceOptions options(strict, strict ? 1 : 0, true);
            onnx::shape_inference::InferShapes(model, onnx::OpSchemaRegistry::Instance(), options);
            return true;
        } catch (const std::exception& error) {
            attachFaults(error.what(), graph);
            return false;
        }
    };
    // The strict pass names faults but gives up on a body that has one; the lenient pass fills in the rest.
    if (!infer(true)) {
        infer(false);
    }
    graph.clear_initializer();
    return graph.SerializeAsString();
}

}  // namespace

bool inferShapes(onnx::ModelProto& model, onnx::GraphProto& inferred) {
    // Registered once here rather than in every child.
    static_cast<void>(onnx::OpSchemaRegistry::Schema("Add"));
    // Inference functions trust attributes and ranks, and some crash on wrong ones.
    const auto limit = std::chrono::milliseconds(5000 + model.ByteSizeLong() / 200);
    const std::optional<std::string> bytes = runIsolated([&] { return inferInChild(model); }, limit);
    return bytes && inferred.ParseFromString(*bytes);
}

void reportInferenceFault(const onnx::NodeProto& twin, const Node& node, std::vector<Diagnostic>& diagnostics) {
    const std::string& fault = twin.doc_string();
    const auto says = [&](std::string_view words) { return fault.find(words) != npos; };
    // These follow from an earlier fault, or from a tensor that was left in the file.
    if (fault.empty() || says("null") || says("external tensor") || says("expected to have")) {
        return;
    }
    // A stale declaration does not stop a model from running, and neither does a fault in a branch never taken.
    const bool isHarmless = says("existing") || says("declared") || !node.bodies.empty();
    diagnostics.push_back({isHarmless ? Severity::Warning : Severity::Error, node.name, "shape inference: " + fault});
}

void checkAgainstSchema(const onnx::NodeProto& proto, const Node& node, std::vector<Diagnostic>& diagnostics) {
    const int version = int(std::clamp<std::int64_t>(node.version, 0, INT32_MAX));
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, version, node.domain);
    if (schema == nullptr) {
        return;
    }
    try {
        schema->Verify(proto);
    } catch (const std::exception& error) {
        diagnostics.push_back({schema->Deprecated() ? Severity::Warning : Severity::Error, node.name,
                               std::string(split(error.what(), '\n').front())});
    }
}

std::int64_t newestOpset() {
    return onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at("").second;
}

void checkOpsets(const onnx::ModelProto& model, std::vector<Diagnostic>& diagnostics) {
    const auto& known = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
    for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
        if (const auto range = known.find(entry.domain());
            range != known.end() && entry.version() > range->second.second) {
            diagnostics.push_back(
                {.severity = Severity::Warning,
                 .message = text("operator set {} of '{}' is newer than {}, whose meanings are used", entry.version(),
                                 entry.domain().empty() ? "ai.onnx" : entry.domain(), range->second.second)});
        }
    }
}

}  // namespace graphstep::onnxformat

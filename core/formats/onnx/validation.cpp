#include "core/formats/onnx/validation.h"

#include <onnx/defs/schema.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/revisions.h"

namespace graphstep::onnxformat {
namespace {

constexpr std::size_t npos = std::string_view::npos;

}  // namespace

void reportInferenceFault(const onnx::NodeProto& twin, const Node& node, std::vector<Diagnostic>& diagnostics) {
    const std::string& fault = twin.doc_string();
    const auto says = [&](std::string_view words) { return fault.find(words) != npos; };
    // These follow from an earlier fault, or from a tensor that was left in the file.
    if (fault.empty() || outdatesLibrary(node) || says("null") || says("external tensor") || says("expected to have")) {
        return;
    }
    // A stale declaration does not stop a model from running, and neither does a fault in a branch never taken.
    const bool isHarmless = says("existing") || says("declared") || !node.bodies.empty();
    diagnostics.push_back({isHarmless ? Severity::Warning : Severity::Error, node.name, "shape inference: " + fault});
}

void checkAgainstSchema(const onnx::NodeProto& proto, const Node& node, std::vector<Diagnostic>& diagnostics) {
    const int version = int(std::clamp<std::int64_t>(node.version, 0, INT32_MAX));
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, version, node.domain);
    if (schema == nullptr || outdatesLibrary(node)) {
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

}  // namespace graphstep::onnxformat

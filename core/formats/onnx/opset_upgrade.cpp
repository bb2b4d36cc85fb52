#include "core/formats/onnx/opset_upgrade.h"

#include <onnx/defs/schema.h>
#include <onnx/onnx_pb.h>

#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/onnx/revisions.h"
#include "core/formats/onnx/tensor_proto.h"

// Its header defines every adapter inline, which takes half a minute to compile.
namespace onnx::version_conversion {
ModelProto ConvertVersion(const ModelProto& model, int target);  // NOLINT(readability-identifier-naming)
}  // namespace onnx::version_conversion

namespace graphstep::onnxformat {
namespace {

/// The operator set that last changed the node's operator, up to `opset`.
std::int64_t definedIn(const Node& node, std::int64_t opset) {
    const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op, int(opset), "");
    return schema != nullptr && !outdatesLibrary(node) ? schema->SinceVersion() : opset;
}

onnx::ModelProto modelAround(const Graph& graph, const Node& node, const onnx::NodeProto& written) {
    onnx::ModelProto model;
    model.set_ir_version(onnx::IR_VERSION);
    model.add_opset_import()->set_version(node.version);
    onnx::GraphProto& alone = *model.mutable_graph();
    *alone.add_node() = written;
    const auto declare = [&](const std::vector<ValueId>& ids, auto& infos) {
        for (const ValueId id : std::set(ids.begin(), ids.end())) {
            if (id != noValue) {
                onnx::ValueInfoProto& info = *infos.Add();
                info.set_name(graph.value(id).name());
                typeToProto(graph.value(id).type(), *info.mutable_type());
            }
        }
    };
    declare(node.inputs, *alone.mutable_input());
    declare(node.outputs, *alone.mutable_output());
    return model;
}

/// libonnx leaves these to their new defaults, which sample other pixels.
void keepOldSampling(onnx::NodeProto& resize) {
    for (const auto& [key, word] :
         {std::pair("coordinate_transformation_mode", "asymmetric"), std::pair("nearest_mode", "floor")}) {
        auto& attributes = *resize.mutable_attribute();
        const auto found = std::ranges::find_if(attributes, [&](const auto& one) { return one.name() == key; });
        onnx::AttributeProto& attribute = found != attributes.end() ? *found : *attributes.Add();
        attribute.set_name(key);
        attribute.set_type(onnx::AttributeProto::STRING);
        attribute.set_s(word);
    }
}

/// A function can hold no initializer, so the new operands become constants. What libonnx names is named after the
/// node's result, which nothing else is.
std::vector<onnx::NodeProto> nodesOf(const onnx::GraphProto& converted, const onnx::NodeProto& original) {
    std::vector<onnx::NodeProto> nodes;
    for (const onnx::TensorProto& tensor : converted.initializer()) {
        onnx::NodeProto& constant = nodes.emplace_back();
        constant.set_op_type("Constant");
        constant.add_output(tensor.name());
        onnx::AttributeProto& value = *constant.add_attribute();
        value.set_name("value");
        value.set_type(onnx::AttributeProto::TENSOR);
        *value.mutable_t() = tensor;
    }
    nodes.insert(nodes.end(), converted.node().begin(), converted.node().end());
    std::set<std::string> known(original.input().begin(), original.input().end());
    known.insert(original.output().begin(), original.output().end());
    known.emplace();
    for (onnx::NodeProto& node : nodes) {
        for (auto* names : {node.mutable_input(), node.mutable_output()}) {
            for (std::string& name : *names) {
                name = known.contains(name) ? name : text("{}/upgraded/{}", original.output(0), name);
            }
        }
    }
    return nodes;
}

}  // namespace

std::int64_t commonOpset(const Graph& graph, std::int64_t least) {
    for (const Graph* each : allGraphs(graph)) {
        for (const Node& node : each->nodes) {
            if (node.domain.empty() && !node.callsFunction && node.version > least) {
                least = std::max(least, definedIn(node, node.version));
            }
        }
    }
    return least;
}

std::vector<onnx::NodeProto> upgraded(const Graph& graph, const Node& node, onnx::NodeProto written,
                                      std::int64_t opset) {
    // Control flow has only gained types, and its bodies are upgraded node by node.
    if (!node.domain.empty() || !node.bodies.empty() || node.version >= opset ||
        definedIn(node, opset) <= node.version) {
        return {std::move(written)};
    }
    std::vector<onnx::NodeProto> nodes;
    try {
        nodes = nodesOf(onnx::version_conversion::ConvertVersion(modelAround(graph, node, written), int(opset)).graph(),
                        written);
    } catch (const std::exception& error) {
        fail(ErrorKind::Unsupported,
             "{} ({}) cannot be brought to operator set {}: {}. Export both models with one set", node.name,
             describeOperator(node), opset, trim(error.what()));
    }
    constexpr std::int64_t newSampling = 11;
    for (onnx::NodeProto& each : nodes) {
        if (each.op_type() == "Resize" && node.version < newSampling && opset >= newSampling) {
            keepOldSampling(each);
        }
    }
    return nodes;
}

}  // namespace graphstep::onnxformat

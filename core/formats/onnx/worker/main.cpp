// Reads a ModelProto from standard input, and prints its graph as libonnx's shape inference annotates it. It is a
// program of its own because inference functions trust attributes and ranks, and some crash or hang on wrong ones.
#include <onnx/defs/schema.h>
#include <onnx/shape_inference/implementation.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>

#include "core/base/text.h"
#include "core/platform/worker.h"

namespace graphstep {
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

/// Keeps libonnx from misjudging what it does not understand.
void prepare(onnx::GraphProto& graph, int opset) {
    // It takes a sparse initializer for a value of a sparse type, which no operator accepts. Runtimes make it dense.
    for (const onnx::SparseTensorProto& sparse : graph.sparse_initializer()) {
        onnx::TensorProto& dense = *graph.add_initializer();
        dense.set_name(sparse.values().name());
        dense.set_data_type(sparse.values().data_type());
        *dense.mutable_dims() = sparse.dims();
        dense.set_data_location(onnx::TensorProto::EXTERNAL);
    }
    graph.clear_sparse_initializer();
    for (onnx::NodeProto& node : *graph.mutable_node()) {
        const onnx::OpSchema* schema = onnx::OpSchemaRegistry::Schema(node.op_type(), opset, node.domain());
        for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
            if (attribute.has_g()) {
                prepare(*attribute.mutable_g(), opset);
            }
            // An attribute that it does not know may change the shapes, so it must infer none.
            if (schema != nullptr && node.domain().empty() && !schema->attributes().contains(attribute.name()) &&
                !attribute.name().starts_with("__")) {
                node.set_op_type("graphstep.Unknown");
            }
        }
    }
}

int defaultOpset(const onnx::ModelProto& model) {
    for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
        if (entry.domain().empty() || entry.domain() == "ai.onnx") {
            return int(entry.version());
        }
    }
    return 1;
}

void annotate(onnx::ModelProto& model) {
    onnx::GraphProto& graph = *model.mutable_graph();
    prepare(graph, defaultOpset(model));
    for (int i = 0; i < graph.node_size(); ++i) {
        graph.mutable_node(i)->set_name("graphstep#" + std::to_string(i));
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
}

}  // namespace
}  // namespace graphstep

int main() {
    using namespace graphstep;
    becomeDisposableChild();
    std::FILE* output = claimStandardOutput();
    onnx::ModelProto model;
    if (!model.ParseFromIstream(&std::cin) || !model.has_graph()) {
        return 1;
    }
    static_cast<void>(onnx::OpSchemaRegistry::Schema("Add"));
    // Room for work in proportion to the model and the schemas, and none for a size that the file merely claims.
    limitDataBytes(4 * dataBytes() + (std::size_t{1} << 27));
    annotate(model);
    const std::string bytes = model.graph().SerializeAsString();
    const bool isWritten =
        std::fwrite(bytes.data(), 1, bytes.size(), output) == bytes.size() && std::fflush(output) == 0;
    std::_Exit(isWritten ? 0 : 1);  // Nothing is worth freeing.
}

#include "core/formats/onnx/graph_writer.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>

#include "core/base/error.h"
#include "core/formats/onnx/opset_upgrade.h"
#include "core/formats/onnx/tensor_proto.h"

namespace graphstep::onnxformat {
namespace {

using onnx::AttributeProto;

struct AttributeWriter {
    AttributeProto& proto;

    void operator()(std::int64_t value) const {
        proto.set_type(AttributeProto::INT);
        proto.set_i(value);
    }
    void operator()(double value) const {
        proto.set_type(AttributeProto::FLOAT);
        proto.set_f(float(value));
    }
    void operator()(const std::string& value) const {
        proto.set_type(AttributeProto::STRING);
        proto.set_s(value);
    }
    void operator()(const std::vector<std::int64_t>& values) const {
        proto.set_type(AttributeProto::INTS);
        proto.mutable_ints()->Assign(values.begin(), values.end());
    }
    void operator()(const std::vector<double>& values) const {
        proto.set_type(AttributeProto::FLOATS);
        proto.mutable_floats()->Assign(values.begin(), values.end());
    }
    void operator()(const std::vector<std::string>& values) const {
        proto.set_type(AttributeProto::STRINGS);
        proto.mutable_strings()->Assign(values.begin(), values.end());
    }
    void operator()(const Weight::Pointer& weight) const {
        proto.set_type(AttributeProto::TENSOR);
        tensorToProto(weight->load(), *proto.mutable_t());
    }
    void operator()(const TypeInfo& type) const {
        proto.set_type(AttributeProto::TYPE_PROTO);
        typeToProto(type, *proto.mutable_tp());
    }
};

std::string nameOf(const Graph& graph, ValueId id) {
    return id == noValue ? std::string() : graph.value(id).name();
}

/// A TypeInfo does not keep the type of a map's keys. The operators that make or take a map show it.
bool hasStringKeys(const Graph& graph, ValueId id) {
    const ValueInfo& info = graph.value(id);
    if (info.producer == noNode) {
        return std::ranges::any_of(info.consumers, [&](NodeId consumer) {
            return graph.nodes[consumer].findAttribute("string_vocabulary") != nullptr;
        });
    }
    const Node& producer = graph.nodes[info.producer];
    if (producer.op == "ZipMap") {
        return producer.findAttribute("classlabels_strings") != nullptr;
    }
    return producer.input(0) != noValue && graph.value(producer.input(0)).producer < info.producer &&
           !graph.value(producer.input(0)).type().containers.empty() && hasStringKeys(graph, producer.input(0));
}

void setKeyType(const Graph& graph, ValueId id, onnx::TypeProto& type) {
    if (type.has_map_type()) {
        type.mutable_map_type()->set_key_type(hasStringKeys(graph, id) ? onnx::TensorProto::STRING
                                                                       : onnx::TensorProto::INT64);
    } else if (type.has_sequence_type()) {
        setKeyType(graph, id, *type.mutable_sequence_type()->mutable_elem_type());
    } else if (type.has_optional_type()) {
        setKeyType(graph, id, *type.mutable_optional_type()->mutable_elem_type());
    }
}

class GraphWriter {
public:
    explicit GraphWriter(WriteOptions options = {}) : options_(std::move(options)) {
        if (options_.opset > 0) {
            opsets_[""] = options_.opset;
        }
    }

    void write(const Graph& graph, onnx::GraphProto& proto) {
        proto.set_name(graph.name.empty() ? "graph" : graph.name);
        const auto declare = [&](ValueId id, onnx::ValueInfoProto& info) {
            info.set_name(nameOf(graph, id));
            if (id != noValue && graph.value(id).type().isKnown()) {
                typeToProto(graph.value(id).type(), *info.mutable_type());
                setKeyType(graph, id, *info.mutable_type());
            }
        };
        for (const ValueId id : graph.inputs) {
            declare(id, *proto.add_input());
        }
        for (const ValueId id : graph.outputs) {
            declare(id, *proto.add_output());
        }
        for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
            const ValueInfo& value = graph.value(id);
            if (value.weight && value.producer == noNode && std::ranges::count(graph.captures, id) == 0) {
                onnx::TensorProto& tensor = *proto.add_initializer();
                tensor.set_name(value.name());
                tensorToProto(value.weight->load(), tensor);
                if (options_.onInitializer) {
                    options_.onInitializer(tensor);
                }
            }
        }
        for (const Node& node : graph.nodes) {
            write(graph, node, *proto.mutable_node());
        }
    }

    void writeOperator(const Node& node, onnx::NodeProto& proto) {
        proto.set_name(node.name);
        proto.set_domain(node.domain);
        proto.set_op_type(node.op);
        opsets_.emplace(node.domain, std::max<std::int64_t>(node.version, 1));
        if (node.callsFunction) {
            writeFunction(node, proto);
            return;
        }
        for (const Attribute& attribute : node.attributes) {
            AttributeProto& written = *proto.add_attribute();
            written.set_name(attribute.name);
            std::visit(AttributeWriter{written}, attribute.value);
        }
        for (const Body& body : node.bodies) {
            AttributeProto& written = *proto.add_attribute();
            written.set_name(body.role);
            written.set_type(AttributeProto::GRAPH);
            write(*body.graph, *written.mutable_g());
        }
    }

    void finish(onnx::ModelProto& model) {
        opsets_.emplace("", 17);
        // The oldest IR that allows the opset, since runtimes refuse one newer than they know.
        const std::int64_t opset = opsets_[""];
        model.set_ir_version(opset >= 25   ? 13
                             : opset == 24 ? 12
                             : opset == 23 ? 11
                             : opset >= 21 ? 10
                             : opset >= 19 ? 9
                                           : 8);
        model.set_producer_name("graphstep");
        for (const auto& [domain, version] : opsets_) {
            onnx::OperatorSetIdProto& entry = *model.add_opset_import();
            entry.set_domain(domain);
            entry.set_version(version);
        }
        for (onnx::FunctionProto& function : functions_) {
            *function.mutable_opset_import() = model.opset_import();
            *model.add_functions() = std::move(function);
        }
    }

private:
    void write(const Graph& graph, const Node& node, google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
        onnx::NodeProto proto;
        writeOperator(node, proto);
        for (const ValueId id : node.inputs) {
            proto.add_input(nameOf(graph, id));
        }
        for (const ValueId id : node.outputs) {
            proto.add_output(nameOf(graph, id));
        }
        for (onnx::NodeProto& each : upgraded(graph, node, std::move(proto), options_.opset)) {
            nodes.Add(std::move(each));
        }
    }

    /// A call's body has its attributes filled in, so each call gets a function of its own.
    void writeFunction(const Node& call, onnx::NodeProto& proto) {
        if (const int earlier = calls_[call.op]++; earlier > 0) {
            proto.set_op_type(text("{}_{}", call.op, earlier));
        }
        const Graph& graph = *call.bodies.front().graph;
        onnx::FunctionProto function;
        function.set_domain(call.domain);
        function.set_name(proto.op_type());
        for (const ValueId id : graph.inputs) {
            function.add_input(nameOf(graph, id));
        }
        for (const ValueId id : graph.outputs) {
            function.add_output(nameOf(graph, id));
        }
        for (const Node& node : graph.nodes) {
            write(graph, node, *function.mutable_node());
        }
        functions_.push_back(std::move(function));
    }

    WriteOptions options_;
    std::map<std::string, std::int64_t> opsets_;
    std::map<std::string, int> calls_;
    std::vector<onnx::FunctionProto> functions_;
};

}  // namespace

void operatorToProto(const Node& node, onnx::NodeProto& proto) {
    GraphWriter().writeOperator(node, proto);
}

void modelToProto(const Graph& graph, const WriteOptions& options, onnx::ModelProto& model) {
    GraphWriter writer(options);
    writer.write(graph, *model.mutable_graph());
    writer.finish(model);
}

std::string serialized(const onnx::ModelProto& model) {
    if (model.ByteSizeLong() > std::size_t(INT32_MAX)) {
        fail(ErrorKind::Limit, "the model would be above protobuf's limit of 2 GB");
    }
    return model.SerializeAsString();
}

std::string serializeModel(const Graph& graph) {
    onnx::ModelProto model;
    modelToProto(graph, {}, model);
    return serialized(model);
}

std::string moreOutputs(const Graph& graph, const std::vector<ValueId>& tensors) {
    onnx::ModelProto addition;
    for (const ValueId id : tensors) {
        addition.mutable_graph()->add_output()->set_name(nameOf(graph, id));
    }
    return addition.SerializeAsString();
}

}  // namespace graphstep::onnxformat

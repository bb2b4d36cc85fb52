#include "core/formats/onnx/graph_reader.h"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/formats/onnx/onnx_dialect.h"
#include "core/formats/onnx/validation.h"
#include "core/graph/graph_builder.h"
#include "core/graph/unread.h"

namespace graphstep::onnxformat {
namespace {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;
using onnx::AttributeProto;

std::string plainDomain(const std::string& domain) {
    return domain == "ai.onnx" ? std::string() : domain;
}

/// What a model or one call of a function gives to all the nodes inside it.
struct Context {
    std::map<std::string, std::int64_t> opsets;
    std::map<std::string, const AttributeProto*> arguments;

    void import(const Repeated<onnx::OperatorSetIdProto>& imports) {
        for (const onnx::OperatorSetIdProto& entry : imports) {
            opsets[plainDomain(entry.domain())] = entry.version();
        }
    }

    /// Null if the attribute refers to an argument that the call leaves out.
    [[nodiscard]] const AttributeProto* resolve(const AttributeProto& attribute) const {
        if (attribute.ref_attr_name().empty()) {
            return &attribute;
        }
        const auto found = arguments.find(attribute.ref_attr_name());
        return found != arguments.end() ? found->second : nullptr;
    }
};

/// A graph being read, and the names that it can see.
struct Scope {
    const Context& context;
    Scope* outer;        ///< Null where names from outside cannot be seen.
    std::string parent;  ///< The node that owns the graph.
    int depth;
    Graph graph;
    std::unordered_map<std::string, ValueId> ids;
    std::vector<ValueId> outerCaptures;

    ValueId define(const std::string& name) {
        const auto [entry, isNew] = ids.try_emplace(name, noValue);
        return isNew ? entry->second = addValue(graph, name) : entry->second;
    }

    [[nodiscard]] bool sees(const std::string& name) const {
        return ids.contains(name) || (outer != nullptr && outer->sees(name));
    }

    /// A name that nothing defines gets a value all the same, which finishGraph() reports.
    ValueId use(const std::string& name) {
        if (name.empty()) {
            return noValue;
        }
        if (ids.contains(name) || !sees(name)) {
            return define(name);
        }
        const ValueId outerId = outer->use(name);
        if (outerId == noValue) {
            return noValue;
        }
        const ValueId id = define(name);
        const ValueInfo& source = outer->graph.value(outerId);
        graph.values[id] = {
            .names = source.names, .declared = source.declared, .inferred = source.inferred, .weight = source.weight};
        graph.captures.push_back(id);
        outerCaptures.push_back(outerId);
        return id;
    }

    void annotate(const Repeated<onnx::ValueInfoProto>& infos, TypeInfo ValueInfo::* field) {
        for (const onnx::ValueInfoProto& info : infos) {
            if (const auto found = ids.find(info.name());
                found != ids.end() && found->second != noValue && info.has_type()) {
                graph.values[found->second].*field = typeFromProto(info.type());
            }
        }
    }
};

Tensor constantOf(const Attribute& attribute) {
    const AttributeValue& value = attribute.value;
    if (const auto* reals = std::get_if<std::vector<double>>(&value)) {
        return Tensor::vector(std::vector<float>(reals->begin(), reals->end()));
    }
    if (const auto* integers = std::get_if<std::vector<std::int64_t>>(&value)) {
        return Tensor::vector(*integers);
    }
    if (const auto* strings = std::get_if<std::vector<std::string>>(&value)) {
        return Tensor::fromStrings({std::ssize(*strings)}, *strings);
    }
    if (const auto* string = std::get_if<std::string>(&value)) {
        return Tensor::fromStrings({}, {string, 1});
    }
    return std::holds_alternative<double>(value) ? Tensor::scalar(float(std::get<double>(value)))
                                                 : Tensor::scalar(attributeAs<std::int64_t>(attribute));
}

/// A later ONNX may give a message more fields.
void markUnknownFields(const google::protobuf::UnknownFieldSet& fields, std::string_view owner, Node& node) {
    for (int i = 0; i < fields.field_count(); ++i) {
        markUnread(node, text("protobuf field {} of {}", fields.field(i).number(), owner));
    }
}

class GraphReader {
public:
    GraphReader(const onnx::ModelProto& model, const ExternalWeight& external, std::vector<Diagnostic>& diagnostics)
        : model_(model), external_(external), diagnostics_(diagnostics) {
        reserveNames(model.graph().node());
        for (const onnx::FunctionProto& function : model.functions()) {
            functions_[{plainDomain(function.domain()), function.name(), function.overload()}] = &function;
            reserveNames(function.node());
        }
    }

    void readGraph(Scope& scope, const onnx::GraphProto& proto, const onnx::GraphProto* inferred) {
        scope.graph.name = proto.name();
        for (const onnx::ValueInfoProto& input : proto.input()) {
            scope.graph.inputs.push_back(scope.define(input.name()));
        }
        for (const onnx::TensorProto& tensor : proto.initializer()) {
            setWeight(scope, scope.define(tensor.name()), readWeight(tensor, "", tensor.name()));
        }
        for (const onnx::SparseTensorProto& tensor : proto.sparse_initializer()) {
            setWeight(scope, scope.define(tensor.values().name()), readWeight(tensor, "", tensor.values().name()));
        }
        if (scope.depth > 0 && model_.ir_version() > 0 && model_.ir_version() < 4) {
            // Before IR 4 every initializer had to be listed as an input, though no caller passes it.
            std::erase_if(scope.graph.inputs, [&](ValueId id) { return scope.graph.value(id).weight != nullptr; });
        }
        defineOutputs(scope, proto.node());
        for (const auto* infos : {&proto.value_info(), &proto.output(), &proto.input()}) {
            scope.annotate(*infos, &ValueInfo::declared);
        }
        if (inferred != nullptr) {
            for (const auto* infos : {&inferred->value_info(), &inferred->output(), &inferred->input()}) {
                scope.annotate(*infos, &ValueInfo::inferred);
            }
        }
        readNodes(scope, proto.node(), inferred);
        for (const onnx::ValueInfoProto& output : proto.output()) {
            scope.graph.outputs.push_back(scope.use(output.name()));
        }
        finishGraph(scope.graph, diagnostics_);
    }

    Graph readCall(const onnx::FunctionProto& function, const onnx::NodeProto& call, const Node& caller,
                   const Context& callerContext, int depth) {
        Context context{.opsets = callerContext.opsets};
        context.import(function.opset_import());
        for (const AttributeProto& fallback : function.attribute_proto()) {
            context.arguments[fallback.name()] = &fallback;
        }
        for (const AttributeProto& argument : call.attribute()) {
            if (const AttributeProto* resolved = callerContext.resolve(argument)) {
                context.arguments[argument.name()] = resolved;
            }
        }
        Scope scope{.context = context, .outer = nullptr, .parent = caller.name, .depth = depth};
        scope.graph.name = function.name();
        for (int i = 0; i < function.input_size(); ++i) {
            if (i < call.input_size()) {
                scope.graph.inputs.push_back(scope.define(function.input(i)));
            } else {
                scope.ids.emplace(function.input(i), noValue);
            }
        }
        for (const Body& body : caller.bodies) {
            for (const ValueId id : body.graph->captures) {
                scope.graph.captures.push_back(scope.define(body.graph->value(id).name()));
            }
        }
        defineOutputs(scope, function.node());
        scope.annotate(function.value_info(), &ValueInfo::declared);
        readNodes(scope, function.node(), nullptr);
        for (int i = 0; i < std::min(function.output_size(), call.output_size()); ++i) {
            scope.graph.outputs.push_back(call.output(i).empty() ? noValue : scope.use(function.output(i)));
        }
        finishGraph(scope.graph, diagnostics_);
        return std::move(scope.graph);
    }

    /// A definition's nodes are not the user's, so they are all named after the node that they stand for.
    void ignoreFileNames() { usesFileNames_ = false; }

private:
    void reserveNames(const Repeated<onnx::NodeProto>& nodes) {
        for (const onnx::NodeProto& node : nodes) {
            if (node.name().find('#') != std::string::npos) {
                namer_.reserve(node.name());
            }
            for (const AttributeProto& attribute : node.attribute()) {
                reserveNames(attribute.g().node());
            }
        }
    }

    static void defineOutputs(Scope& scope, const Repeated<onnx::NodeProto>& nodes) {
        for (const onnx::NodeProto& node : nodes) {
            for (const std::string& output : node.output()) {
                if (!output.empty()) {
                    scope.define(output);
                }
            }
        }
    }

    static void setWeight(Scope& scope, ValueId id, Weight::Pointer weight) {
        ValueInfo& value = scope.graph.values[id];
        value.declared = TypeInfo::of(weight->dtype(), weight->shape());
        value.weight = std::move(weight);
    }

    /// A broken tensor is a diagnostic now and a failure when it is used.
    template <typename Proto>
    Weight::Pointer readWeight(const Proto& proto, const std::string& node, const std::string& name) {
        try {
            return weightFromProto(proto, external_);
        } catch (const Error& error) {
            const std::string message = text("the tensor '{}' cannot be read: {}", name, error.what());
            const bool isValid = error.kind() == ErrorKind::Unsupported;
            diagnostics_.push_back({isValid ? Severity::Warning : Severity::Error, node, message});
            return std::make_shared<const Weight>(
                DType::Unknown, Shape(), Weight::Availability::Missing,
                [kind = error.kind(), message]() -> Tensor { throw Error(kind, message); });
        }
    }

    void readNodes(Scope& scope, const Repeated<onnx::NodeProto>& nodes, const onnx::GraphProto* inferred) {
        if (scope.depth > limits::bodyNesting) {
            fail(ErrorKind::Limit,
                 "bodies and function calls are nested more than {} deep; does a function call itself?",
                 limits::bodyNesting);
        }
        // Names are claimed before any body is read, so that an outer node keeps a name that an inner one shares.
        scope.graph.nodes.resize(nodes.size());
        for (int i = 0; i < nodes.size(); ++i) {
            scope.graph.nodes[i].name =
                namer_.claim(usesFileNames_ ? nodes[i].name() : std::string(), scope.parent, nodes[i].op_type(), i);
        }
        for (int i = 0; i < nodes.size(); ++i) {
            throwIfCancelled();
            const onnx::NodeProto* twin = inferred != nullptr ? &inferred->node(i) : nullptr;
            readNode(scope, nodes[i], twin, scope.graph.nodes[i]);
            if (twin != nullptr && scope.depth == 0) {
                reportInferenceFault(*twin, scope.graph.nodes[i], diagnostics_);
            }
        }
    }

    void readNode(Scope& scope, const onnx::NodeProto& proto, const onnx::NodeProto* inferred, Node& node) {
        node.dialect = &dialect;
        node.domain = plainDomain(proto.domain());
        node.op = proto.op_type();
        for (const std::string& input : proto.input()) {
            node.inputs.push_back(scope.use(input));
        }
        for (const std::string& output : proto.output()) {
            node.outputs.push_back(scope.use(output));
        }
        markUnknownFields(proto.unknown_fields(), "a node", node);
        for (int i = 0; i < proto.attribute_size(); ++i) {
            if (const AttributeProto* attribute = scope.context.resolve(proto.attribute(i))) {
                const bool hasTwin = inferred != nullptr && attribute == &proto.attribute(i);
                readAttribute(scope, proto.attribute(i).name(), *attribute,
                              hasTwin ? &inferred->attribute(i).g() : nullptr, node);
            }
        }
        for (const onnx::StringStringEntryProto& entry : proto.metadata_props()) {
            node.metadata.emplace_back(entry.key(), entry.value());
        }
        if (!proto.doc_string().empty()) {
            node.metadata.emplace_back("description", proto.doc_string());
        }
        const auto opset = scope.context.opsets.find(node.domain);
        node.version = opset != scope.context.opsets.end() ? opset->second : 0;

        if (const auto function = functions_.find({node.domain, node.op, proto.overload()});
            function != functions_.end()) {
            node.bodies.clear();  // The function's nodes read the graphs that it is passed.
            auto body =
                std::make_shared<const Graph>(readCall(*function->second, proto, node, scope.context, scope.depth + 1));
            node.bodies.push_back({.role = node.op, .graph = std::move(body)});
            node.callsFunction = true;
            return;
        }
        if (opset == scope.context.opsets.end()) {
            diagnostics_.push_back({.node = node.name,
                                    .message = text("the model imports no operator set for its domain '{}'",
                                                    node.domain.empty() ? "ai.onnx" : node.domain)});
        } else if (usesFileNames_) {
            checkAgainstSchema(proto, node, diagnostics_);
        }
        if (node.op == "Constant" && node.domain.empty()) {
            storeConstant(scope, node);
        }
    }

    static void storeConstant(Scope& scope, Node& node) {
        const auto isValue = [](const Attribute& attribute) {
            return attribute.name.starts_with("value") || attribute.name == "sparse_value";
        };
        const auto value = std::ranges::find_if(node.attributes, isValue);
        if (std::ranges::count_if(node.attributes, isValue) == 1 && node.outputs.size() == 1 &&
            node.outputs[0] != noValue && !std::holds_alternative<TypeInfo>(value->value)) {
            const auto* weight = std::get_if<Weight::Pointer>(&value->value);
            setWeight(scope, node.outputs[0], weight != nullptr ? *weight : Weight::of(constantOf(*value)));
            node.isConstant = true;
        }
    }

    void readBody(Scope& scope, std::string role, const onnx::GraphProto& proto, const onnx::GraphProto* inferred,
                  Node& node) {
        Scope inner{.context = scope.context, .outer = &scope, .parent = node.name, .depth = scope.depth + 1};
        readGraph(inner, proto, inferred);
        node.bodies.push_back(
            {std::move(role), std::make_shared<const Graph>(std::move(inner.graph)), std::move(inner.outerCaptures)});
    }

    /// The fields that are set decide before the type does, which the oldest files leave out.
    void readAttribute(Scope& scope, const std::string& name, const AttributeProto& proto,
                       const onnx::GraphProto* inferred, Node& node) {
        const auto add = [&](AttributeValue value) { node.attributes.push_back({name, std::move(value)}); };
        markUnknownFields(proto.unknown_fields(), "the attribute " + name, node);
        if (proto.has_g()) {
            readBody(scope, name, proto.g(), inferred, node);
        } else if (proto.has_t()) {
            add(readWeight(proto.t(), node.name, name));
        } else if (proto.has_sparse_tensor()) {
            add(readWeight(proto.sparse_tensor(), node.name, name));
        } else if (proto.has_tp()) {
            add(typeFromProto(proto.tp()));
        } else if (proto.ints_size() > 0 || proto.type() == AttributeProto::INTS) {
            add(std::vector<std::int64_t>(proto.ints().begin(), proto.ints().end()));
        } else if (proto.floats_size() > 0 || proto.type() == AttributeProto::FLOATS) {
            add(std::vector<double>(proto.floats().begin(), proto.floats().end()));
        } else if (proto.strings_size() > 0 || proto.type() == AttributeProto::STRINGS) {
            add(std::vector<std::string>(proto.strings().begin(), proto.strings().end()));
        } else if (proto.type() == AttributeProto::INT ||
                   (proto.type() == AttributeProto::UNDEFINED && proto.has_i())) {
            add(proto.i());
        } else if (proto.has_f() || proto.type() == AttributeProto::FLOAT) {
            add(double(proto.f()));
        } else if (proto.has_s() || proto.type() == AttributeProto::STRING) {
            add(proto.s());
        } else if (proto.graphs_size() == 0 && proto.tensors_size() == 0) {
            markUnread(node, text("the attribute {} of {}, of type {}", name, node.op,
                                  std::string(AttributeProto::AttributeType_Name(proto.type()))));
        }
        for (int i = 0; i < proto.graphs_size(); ++i) {
            readBody(scope, text("{}[{}]", name, i), proto.graphs(i), nullptr, node);
        }
        for (int i = 0; i < proto.tensors_size(); ++i) {
            node.attributes.push_back({text("{}[{}]", name, i), readWeight(proto.tensors(i), node.name, name)});
        }
    }

    const onnx::ModelProto& model_;
    const ExternalWeight& external_;
    std::vector<Diagnostic>& diagnostics_;
    std::map<std::tuple<std::string, std::string, std::string>, const onnx::FunctionProto*> functions_;
    NodeNamer namer_;
    bool usesFileNames_ = true;
};

}  // namespace

Graph readGraph(const onnx::ModelProto& model, const onnx::GraphProto* inferred, const ExternalWeight& external,
                std::vector<Diagnostic>& diagnostics) {
    Context context;
    if (model.ir_version() == 1 || model.ir_version() == 2) {
        context.opsets[""] = 1;  // Imports came with IR 3.
    }
    context.import(model.opset_import());
    Scope scope{.context = context, .outer = nullptr, .depth = 0};
    GraphReader(model, external, diagnostics).readGraph(scope, model.graph(), inferred);
    return std::move(scope.graph);
}

Graph readExpansion(const onnx::FunctionProto& function, const onnx::NodeProto& call, const Node& caller) {
    const ExternalWeight noExternalData;
    std::vector<Diagnostic> diagnostics;
    GraphReader reader(onnx::ModelProto::default_instance(), noExternalData, diagnostics);
    reader.ignoreFileNames();
    // A definition in another domain may use standard operators without importing them; it means the latest.
    Context context{.opsets = {{"", newestOpset()}}};
    context.opsets[caller.domain] = caller.version;
    return reader.readCall(function, call, caller, context, 1);
}

}  // namespace graphstep::onnxformat

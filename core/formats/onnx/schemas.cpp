#include "core/formats/onnx/schemas.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "core/base/error.h"
#include "core/formats/onnx/graph_reader.h"
#include "core/formats/onnx/graph_writer.h"
#include "core/formats/onnx/onnx_dialect.h"

namespace graphstep::onnxformat {
namespace {

const onnx::OpSchema* schemaOf(const Node& node) {
    if (node.dialect != &dialect || node.callsFunction) {
        return nullptr;
    }
    return onnx::OpSchemaRegistry::Schema(node.op, int(std::clamp<std::int64_t>(node.version, 0, INT32_MAX)),
                                          node.domain);
}

std::vector<std::string> parameterNames(const std::vector<onnx::OpSchema::FormalParameter>& formals,
                                        std::size_t count) {
    const bool isVariadic = !formals.empty() && formals.back().GetOption() == onnx::OpSchema::Variadic;
    std::vector<std::string> names;
    for (std::size_t i = 0; i < count; ++i) {
        if (isVariadic && i + 1 >= formals.size()) {
            names.push_back(text("{}[{}]", formals.back().GetName(), i + 1 - formals.size()));
        } else {
            names.push_back(i < formals.size() ? formals[i].GetName() : std::to_string(i));
        }
    }
    return names;
}

/// A body exists only at the opsets for which it was written; the newest that the node's opset allows is taken.
int bodyOpset(const std::vector<int>& available, std::int64_t version) {
    const auto later = std::ranges::upper_bound(available, version);
    return later == available.begin() ? *later : *(later - 1);
}

onnx::NodeProto callOf(const Node& node, const onnx::OpSchema& schema, std::span<const TypeInfo> inputTypes) {
    onnx::NodeProto call;
    operatorToProto(node, call);
    for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const bool isGiven = inputTypes[i].isKnown() || !inputTypes[i].containers.empty();
        call.add_input(node.inputs[i] != noValue && isGiven ? text("input{}", i) : std::string());
    }
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        call.add_output(node.outputs[i] != noValue ? text("output{}", i) : std::string());
    }
    schema.Verify(call);
    for (const auto& [name, attribute] : schema.attributes()) {
        if (attribute.default_value.has_type() && node.findAttribute(name) == nullptr) {
            *call.add_attribute() = attribute.default_value;
        }
    }
    return call;
}

onnx::FunctionProto functionOf(const onnx::OpSchema& schema, const onnx::NodeProto& call, std::int64_t version,
                               std::span<const TypeInfo> inputTypes) {
    if (!schema.HasContextDependentFunction()) {
        return *schema.GetFunction(bodyOpset(schema.function_opset_versions(), version));
    }
    std::vector<onnx::TypeProto> types(inputTypes.size());
    for (std::size_t i = 0; i < types.size(); ++i) {
        typeToProto(inputTypes[i], types[i]);
    }
    onnx::FunctionProto function;
    const int opset = bodyOpset(schema.context_dependent_function_opset_versions(), version);
    if (!schema.BuildContextDependentFunction(onnx::FunctionBodyBuildContextImpl(call, types), function, opset)) {
        fail(ErrorKind::InvalidValue, "ONNX's definition of the operator does not cover these inputs and attributes");
    }
    return function;
}

}  // namespace

OperatorSchema operatorSchema(const Node& node) {
    const onnx::OpSchema* schema = schemaOf(node);
    if (schema == nullptr) {
        return {};
    }
    return OperatorSchema{schema->doc() != nullptr ? schema->doc() : "",
                          parameterNames(schema->inputs(), node.inputs.size()),
                          parameterNames(schema->outputs(), node.outputs.size())};
}

bool statesDefault(const Node& node, std::string_view attribute) {
    const onnx::OpSchema* schema = schemaOf(node);
    if (schema == nullptr || !schema->attributes().contains(std::string(attribute))) {
        return false;
    }
    const onnx::AttributeProto& usual = schema->attributes().at(std::string(attribute)).default_value;
    const AttributeValue* value = &node.findAttribute(attribute)->value;
    const auto* integer = std::get_if<std::int64_t>(value);
    const auto* real = std::get_if<double>(value);
    const auto* word = std::get_if<std::string>(value);
    return (integer != nullptr && usual.has_i() && *integer == usual.i()) ||
           (real != nullptr && usual.has_f() && *real == usual.f()) ||
           (word != nullptr && usual.has_s() && *word == usual.s());
}

bool hasSchemaFunction(const Node& node) {
    const onnx::OpSchema* schema = schemaOf(node);
    return schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction());
}

const DefinedParts& definedParts(const Node& node) {
    static std::mutex mutex;
    static std::map<const onnx::OpSchema*, DefinedParts> known;
    const onnx::OpSchema* schema = schemaOf(node);
    const std::scoped_lock lock(mutex);
    const auto [entry, isNew] = known.try_emplace(schema);
    if (isNew) {
        entry->second.inputs = schema->max_input();
        for (const auto& [name, attribute] : schema->attributes()) {
            entry->second.attributes += (entry->second.attributes.empty() ? "" : " ") + name;
        }
    }
    return entry->second;
}

std::vector<Node> definedFunctions() {
    std::vector<Node> nodes;
    for (const onnx::OpSchema& schema : onnx::OpSchemaRegistry::get_all_schemas_with_history()) {
        if (schema.HasFunction() || schema.HasContextDependentFunction()) {
            nodes.push_back({.dialect = &dialect,
                             .domain = schema.domain(),
                             .op = schema.Name(),
                             .version = schema.SinceVersion()});
        }
    }
    return nodes;
}

std::shared_ptr<const Graph> expandSchemaFunction(const Node& node, std::span<const TypeInfo> inputTypes) {
    const onnx::OpSchema& schema = *schemaOf(node);
    try {
        const onnx::NodeProto call = callOf(node, schema, inputTypes);
        return std::make_shared<const Graph>(
            readExpansion(functionOf(schema, call, node.version, inputTypes), call, node));
    } catch (const std::runtime_error& error) {
        throw Error(ErrorKind::InvalidValue, error.what());
    }
}

}  // namespace graphstep::onnxformat

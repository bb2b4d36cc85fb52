#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/graph/dialect.h"

namespace graphstep::onnxformat {

/// Empty for an operator that ONNX does not define.
[[nodiscard]] OperatorSchema operatorSchema(const Node& node);

/// Whether the attribute only spells out the default, as ONNX Runtime's optimiser does for all.
[[nodiscard]] bool statesDefault(const Node& node, std::string_view attribute);

/// Whether ONNX defines the node's operator as a function of other operators.
[[nodiscard]] bool hasSchemaFunction(const Node& node);

struct DefinedParts {
    std::size_t inputs = 0;  ///< The most that the operator takes.
    std::string attributes;  ///< Their names, between spaces.
};

/// Only for a node with hasSchemaFunction().
[[nodiscard]] const DefinedParts& definedParts(const Node& node);

/// A bare node for each version of each operator that ONNX defines as a function.
[[nodiscard]] std::vector<Node> definedFunctions();
/// The function, made for this node's attributes and for inputs of these types. It takes and gives as many values
/// as the node does.
[[nodiscard]] std::shared_ptr<const Graph> expandSchemaFunction(const Node& node, std::span<const TypeInfo> inputTypes);

/// The type that ONNX's TensorProto.DataType numbers `code`; fails if there is none.
[[nodiscard]] DType dtypeFromCode(std::int64_t code);

}  // namespace graphstep::onnxformat

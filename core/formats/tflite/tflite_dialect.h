#pragma once

#include "core/graph/dialect.h"

namespace graphstep::tfliteformat {

extern const Dialect dialect;
extern const Format flatbuffer;

/// Node::domain of the operators that a file names itself.
inline constexpr std::string_view customDomain = "custom";

/// One operator serves floats and integers, so the reader notes under this key of Node::metadata how a node computes.
inline constexpr std::string_view arithmeticKey = "arithmetic";
/// It rounds its result to the integers of its output.
inline constexpr std::string_view integerArithmetic = "integer";
/// It takes and gives floats, and quantises its input for each product with its integer weights.
inline constexpr std::string_view dynamicArithmetic = "dynamic range";

/// The attribute of an ASSIGN_VARIABLE under a CALL_ONCE, which leaves a variable alone if it has a value already.
inline constexpr std::string_view initializesAttribute = "initializes";

/// The name behind the handle that a node takes first. None if that is not a constant, as in a loop's body.
[[nodiscard]] std::optional<std::string> variableOf(const Graph& graph, const Node& node);

/// How a node computes, from the types of its operands. Empty if there is nothing to note.
[[nodiscard]] std::string_view arithmeticOf(const Graph& graph, const Node& node);

/// See notes::interpolation. For a node that has an arithmeticOf().
[[nodiscard]] std::string_view interpolationOf(const Graph& graph, const Node& node);

[[nodiscard]] OperatorTraits operatorTraits(const Node& node);
[[nodiscard]] Settings commonSettings(const NodeView& view);
[[nodiscard]] bool isRedundant(const Node& node, std::string_view attribute);

}  // namespace graphstep::tfliteformat

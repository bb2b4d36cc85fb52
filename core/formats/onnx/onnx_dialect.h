#pragma once

#include "core/graph/dialect.h"

namespace graphstep::onnxformat {

extern const Dialect dialect;

// Parts of it that have a file of their own.
[[nodiscard]] OperatorTraits operatorTraits(const Node& node);
[[nodiscard]] Settings commonSettings(const NodeView& view);
/// Gives each operand and result of a quantised operator its ValueInfo::quantization.
void markQuantizedValues(Graph& graph);

/// Never fails: an attribute of another type counts as absent.
[[nodiscard]] std::int64_t integerAttribute(const Node& node, std::string_view name, std::int64_t fallback);

}  // namespace graphstep::onnxformat

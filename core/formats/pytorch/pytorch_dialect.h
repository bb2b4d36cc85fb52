#pragma once

#include "core/graph/dialect.h"

namespace graphstep::pytorchformat {

extern const Dialect dialect;

[[nodiscard]] OperatorTraits operatorTraits(const Node& node);
[[nodiscard]] Settings commonSettings(const NodeView& view);

}  // namespace graphstep::pytorchformat

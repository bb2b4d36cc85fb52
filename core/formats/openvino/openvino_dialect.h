#pragma once

#include "core/graph/dialect.h"

namespace graphstep::openvinoformat {

extern const Dialect dialect;

// Parts of it that have a file of their own.
[[nodiscard]] OperatorTraits operatorTraits(const Node& node);

}  // namespace graphstep::openvinoformat

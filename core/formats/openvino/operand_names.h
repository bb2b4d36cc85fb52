#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphstep::openvinoformat {

/// What the operands of a type of layer are for, since IR only numbers them. Empty for a type that has no entry.
[[nodiscard]] std::vector<std::string> operandNames(std::string_view type);

}  // namespace graphstep::openvinoformat

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/graph/type_info.h"

namespace graphstep::openvinoformat {

/// Takes both an element_type ("f32", "boolean") and a port's precision ("FP32", "BOOL"). Unknown if it is neither.
[[nodiscard]] DType typeNamed(std::string_view word);

/// "1,?,..4096,1..4". None for "...", which is an unknown rank. Fails on anything else.
[[nodiscard]] std::optional<std::vector<Dimension>> parseDimensions(std::string_view shape);

/// A port's comma-separated names, in which "\," is a comma and spaces count.
[[nodiscard]] std::vector<std::string> parseNames(std::string_view names);

}  // namespace graphstep::openvinoformat

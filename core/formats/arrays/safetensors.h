#pragma once

#include <string_view>
#include <vector>

#include "core/formats/tensor_files.h"

namespace graphstep::arrays {

[[nodiscard]] bool isSafetensors(std::string_view bytes);
[[nodiscard]] std::vector<NamedValue> parseSafetensors(std::string_view bytes);

}  // namespace graphstep::arrays

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/formats/tensor_files.h"

namespace graphstep::arrays {

/// An object of nested lists by name, a single value without a name, or the first iteration of the inputs or the
/// outputs that Polygraphy saves. Numbers become i64 or f64, whichever suits the type that is wanted, or else the text.
[[nodiscard]] std::vector<NamedValue> parseJsonArrays(std::string_view json, const WantedType& wanted);

/// The files that a model.safetensors.index.json lists, each once.
[[nodiscard]] std::vector<std::string> shardsOf(std::string_view index);

}  // namespace graphstep::arrays

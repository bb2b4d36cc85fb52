#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/dialect.h"

namespace graphstep {

/// Every dialect, in the order in which users are shown them.
[[nodiscard]] std::span<const Dialect* const> dialects();

/// The formats of every dialect, in the order in which to try them: those with a magic number come first.
[[nodiscard]] const std::vector<const Format*>& modelFormats();

/// The extensions of every dialect, each once and without its dot.
[[nodiscard]] std::vector<std::string> modelExtensions();

/// The dialect of a Model::format. A trace that names none, or one that is not known, is taken for ONNX.
[[nodiscard]] const Dialect& dialectOfFormat(std::string_view format);

}  // namespace graphstep

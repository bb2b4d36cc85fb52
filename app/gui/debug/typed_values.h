#pragma once

#include <QString>
#include <optional>
#include <string>

#include "core/graph/graph.h"

namespace graphstep {

/// What the user has typed for an input, as the JSON that feedOne() takes; none if it is a path. Bare numbers fill the
/// input's shape in order, and a closing "..." repeats the last until it is full. Fails if they cannot fill it.
[[nodiscard]] std::optional<std::string> typedValue(const QString& written, const ValueInfo& input);

}  // namespace graphstep

#pragma once

#include <QString>
#include <optional>

#include "core/tensor/summary.h"

namespace graphstep {

/// Markup with a column for each figure, or "…" while there are none. With `isLinked`, the least and the greatest are
/// links to "min" and "max".
[[nodiscard]] QString statisticsTable(const std::optional<Statistics>& stats, bool isLinked);

}  // namespace graphstep

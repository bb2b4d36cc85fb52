#pragma once

#include "core/trace/json.h"
#include "core/trace/snapshot.h"

namespace graphstep {

// The forms that traces and the command line share.

[[nodiscard]] Json toJson(const std::string& valueName, const ValueSummary& summary);
[[nodiscard]] Json toJson(const Stop& stop);

}  // namespace graphstep

#pragma once

#include <vector>

#include "app/cli/arguments.h"
#include "core/graph/model.h"
#include "executors/debugger/breakpoint.h"

namespace graphstep::cli {

/// run --samples.
[[nodiscard]] ExitCode runSamples(const Model& model, const std::vector<Breakpoint>& breakpoints,
                                  const Arguments& arguments);

}  // namespace graphstep::cli

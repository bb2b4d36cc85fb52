#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

namespace graphstep {

/// Runs `work` in a forked copy of this process and returns its bytes, or none if it crashes, throws or takes longer
/// than `limit`. For library code that trusts its input. Honours a CancellationScope. `work` must not use parallelFor.
[[nodiscard]] std::optional<std::string> runIsolated(const std::function<std::string()>& work,
                                                     std::chrono::milliseconds limit);

}  // namespace graphstep

#pragma once

#include <optional>
#include <span>

#include "core/base/error.h"
#include "core/trace/snapshot.h"
#include "executors/debugger/breakpoint.h"
#include "executors/debugger/event.h"

namespace graphstep {

[[nodiscard]] std::optional<Stop> stopBefore(std::span<const Breakpoint> breakpoints, const Position& position);
[[nodiscard]] std::optional<Stop> stopAfter(std::span<const Breakpoint> breakpoints, const Event& step,
                                            TensorCache& cache);
/// What the user is told when the move at `position` fails.
[[nodiscard]] Stop stopFor(const Error& error, const Position& position);

}  // namespace graphstep

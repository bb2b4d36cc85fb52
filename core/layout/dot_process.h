#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace graphstep::layout {

/// Runs the layout worker on `dot` and returns what it printed. None if it cannot start, takes longer than `timeout`,
/// or `shouldStop` turns true; the process is gone when this returns.
[[nodiscard]] std::optional<std::string> runDot(const std::string& program, std::string_view dot,
                                                std::chrono::milliseconds timeout,
                                                const std::function<bool()>& shouldStop);

}  // namespace graphstep::layout

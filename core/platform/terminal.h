#pragma once

#include <atomic>
#include <cstdio>

namespace graphstep {

[[nodiscard]] bool isTerminal(std::FILE* stream);
/// 80 if the terminal does not say.
[[nodiscard]] int terminalColumns(std::FILE* stream);

/// From now on Ctrl+C, or a request to terminate, sets `flag`. If that is null or already set, it ends the process.
void pauseOnInterrupt(std::atomic<bool>* flag);

}  // namespace graphstep

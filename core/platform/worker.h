#pragma once

#include <cstddef>
#include <cstdio>

// For the programs that a ChildProcess runs.
namespace graphstep {

/// This process ends when its parent does, and leaves no core file if it crashes.
void becomeDisposableChild();

/// The size of this process's heap and stacks.
[[nodiscard]] std::size_t dataBytes();
/// Allocations that would take dataBytes() past `most` fail.
void limitDataBytes(std::size_t most);
void limitProcessorSeconds(int most);

/// Gives the only stream that still leads to standard output. What libraries print goes to standard error instead.
[[nodiscard]] std::FILE* claimStandardOutput();

}  // namespace graphstep

#pragma once

#include <string>
#include <vector>

// This process, and what a main() sets up.
namespace graphstep {

[[nodiscard]] std::string programFolder();

/// Libraries that were packaged with graphstep look for their data where they were built; this points them at the
/// package's copies and at the system's. Call it first in main(). It does nothing in a build tree.
void usePackagedData();

/// Makes the allocator reuse the blocks of freed tensors. By default it returns each to the system, and the next
/// operator pays a page fault for every 4 kB that it writes. Call it once, early in main().
void keepFreedMemory();

/// Makes a file that outgrows its quota an error like a full disk. By default it ends the process.
void surviveFileQuota();

void setEnvironmentVariable(const char* name, const char* value);

/// Replaces this process with `program`, or fails.
[[noreturn]] void becomeProgram(const std::string& program, std::vector<std::string> arguments);

}  // namespace graphstep

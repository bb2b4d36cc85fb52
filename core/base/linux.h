#pragma once

#include <filesystem>
#include <string>
#include <vector>

// What POSIX does not offer. A port to another system starts by rewriting linux.cpp.
namespace graphstep {

[[nodiscard]] std::filesystem::path programFolder();

/// Where the dynamic loader looks for a library, in order.
[[nodiscard]] std::vector<std::string> loaderFolders();

/// A path that opens the same file as `descriptor`, even if the file has no name.
[[nodiscard]] std::string pathOfDescriptor(int descriptor);

/// A file that lives in memory, or -1.
[[nodiscard]] int openMemoryFile();

/// A file in `folder` that has no name until it is linked, or -1 where the file system has no such files.
[[nodiscard]] int openNamelessFile(const std::filesystem::path& folder, unsigned mode);

/// Lets go of the pages of a mapped file. Reading them again brings them back.
void releasePages(const void* begin, std::size_t bytes);

/// The size of this process's heap and stacks.
[[nodiscard]] std::size_t dataBytes();

/// The cores that this process may run on.
[[nodiscard]] int usableCores();

/// For a child process: it ends when its parent does, and leaves no core file if it crashes.
void becomeDisposableChild();

/// Makes the allocator reuse the blocks of freed tensors. By default it returns each to the system, and the next
/// operator pays a page fault for every 4 kB that it writes. Call it once, early in main().
void keepFreedMemory();

/// Libraries that were packaged with graphstep look for their data where they were built; this points them at the
/// package's copies and at the system's. Call it first in main(). It does nothing in a build tree.
void usePackagedData();

}  // namespace graphstep

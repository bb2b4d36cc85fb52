#pragma once

#include <optional>
#include <string>

// Paths that are not plain files. "-" is standard input to a reader and standard output to a writer.
namespace graphstep {

/// The descriptor that this process was given and that an output path means: "-", /dev/stdout, /dev/fd/3, or the file
/// to which the shell has redirected one of the standard streams.
[[nodiscard]] std::optional<int> inheritedOutput(const std::string& path);
[[nodiscard]] bool isStandardOutput(const std::string& path);
/// Whether writing to `path` adds to something, and replaces nothing: one of those, a pipe or a device.
[[nodiscard]] bool isStream(const std::string& path);

/// A path from which the content of `path` can be read any number of times. A pipe is drained into memory when it is
/// first asked for, which honours a CancellationScope. Any other path is returned as it is.
[[nodiscard]] std::string rereadablePath(const std::string& path);

}  // namespace graphstep

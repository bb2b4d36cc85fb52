#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

struct FolderFile {
    std::string name;  ///< Relative to the folder.
    std::function<void(const std::string& path)> write;
};

/// Writes files whose names the user did not choose. A list in the folder records each one's hash, and nothing is
/// written if one would replace a file that is in use, that graphstep did not write, or that was edited since. What an
/// earlier call with the same `purpose` (one word) left and this one does not write is removed.
void writeFolder(const std::string& folder, std::string_view purpose, const std::vector<FolderFile>& files);

/// The error for such a file, wherever it lies.
[[noreturn]] void failNotOurs(const std::string& path);

}  // namespace graphstep

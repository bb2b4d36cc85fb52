#pragma once

#include <string>
#include <vector>

namespace graphstep {

/// With its parents, unless it exists.
void makeFolder(const std::string& path);

/// The deepest folder that holds all of `files` once links are followed. They must be plain files, and at least one.
[[nodiscard]] std::string realFolderOf(const std::vector<std::string>& files);

}  // namespace graphstep

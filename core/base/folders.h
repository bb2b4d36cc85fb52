#pragma once

#include <string>

namespace graphstep {

/// With its parents, unless it exists.
void makeFolder(const std::string& path);

}  // namespace graphstep

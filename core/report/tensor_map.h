#pragma once

#include <map>
#include <string>

namespace graphstep {

/// Reads a JSON object that maps names of A's tensors to names of B's.
[[nodiscard]] std::map<std::string, std::string> readTensorMap(const std::string& path);

}  // namespace graphstep

#pragma once

#include <QString>
#include <string_view>

namespace graphstep {

/// A message of the engine's, with its advice about the command line turned into advice about the window.
[[nodiscard]] QString forWindow(std::string_view message);
/// The same with its first letter in upper case, for one that stands alone.
[[nodiscard]] QString sentence(std::string_view message);

}  // namespace graphstep

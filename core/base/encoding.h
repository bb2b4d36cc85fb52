#pragma once

#include <string>
#include <string_view>

namespace graphstep {

/// A text file's content as UTF-8, without its byte-order mark.
[[nodiscard]] std::string decodeText(std::string_view bytes);

}  // namespace graphstep

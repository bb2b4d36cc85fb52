#pragma once

#include <string>
#include <string_view>

namespace graphstep {

/// By its byte-order mark.
[[nodiscard]] bool isUtf16(std::string_view bytes);
/// A text file's content as UTF-8, without its byte-order mark.
[[nodiscard]] std::string decodeText(std::string_view bytes);

}  // namespace graphstep

#pragma once

#include <string>
#include <string_view>

namespace graphstep {

/// Converts between encodings that iconv knows; fails on bytes that are not valid in `from`.
[[nodiscard]] std::string recode(std::string_view bytes, const char* from, const char* to);

/// A text file's content as UTF-8, without its byte-order mark.
[[nodiscard]] std::string decodeText(std::string_view bytes);

}  // namespace graphstep

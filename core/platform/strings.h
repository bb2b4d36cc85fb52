#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

/// Converts between encodings that iconv knows; fails on bytes that are not valid in `from`.
[[nodiscard]] std::string recode(std::string_view bytes, const char* from, const char* to);

// Whatever the user's locale. These fail unless `word` is UTF-8 without NUL.
[[nodiscard]] std::string unicodeLowerCase(std::string_view word);
[[nodiscard]] std::string unicodeUpperCase(std::string_view word);

/// Whether `name` is one of `patterns`, or matches one with a shell's wildcards. With no patterns, every name passes.
[[nodiscard]] bool passesFilter(const std::vector<std::string>& patterns, const std::string& name);

}  // namespace graphstep

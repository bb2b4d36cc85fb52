#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace graphstep {

[[nodiscard]] std::string_view trim(std::string_view text);
/// The trimmed pieces between separators; blank text has none.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string join(std::span<const std::string> parts, std::string_view separator);
[[nodiscard]] std::string toLower(std::string_view text);

/// The whole of `text` as a number, whatever the locale.
[[nodiscard]] std::optional<std::int64_t> parseInteger(std::string_view text);
[[nodiscard]] std::optional<double> parseReal(std::string_view text);

/// "1,234,567".
[[nodiscard]] std::string groupedDigits(std::int64_t number);
/// "1 node", "3 nodes". Only for nouns whose plural ends in s.
[[nodiscard]] std::string counted(std::int64_t number, std::string_view noun);
/// "12.3 MB".
[[nodiscard]] std::string byteSize(std::int64_t bytes);
/// "850 µs", "12.3 ms", "4.1 s".
[[nodiscard]] std::string duration(double microseconds);

/// `text` with control characters escaped, so a name from a model cannot steer a terminal or break a line.
[[nodiscard]] std::string printable(std::string_view text);
/// The candidate most like `wanted`, if any is close enough to suggest.
[[nodiscard]] std::optional<std::string> nearest(std::string_view wanted, std::span<const std::string> candidates);
/// "; did you mean 'x'?", or nothing.
[[nodiscard]] std::string suggestion(std::string_view wanted, std::span<const std::string> candidates);

}  // namespace graphstep

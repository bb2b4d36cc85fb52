#include "core/base/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <numeric>
#include <utility>

#include "core/base/error.h"

namespace graphstep {
namespace {

template <typename T>
std::optional<T> parseNumber(std::string_view text) {
    text = trim(text);
    if (text.starts_with('+')) {
        text.remove_prefix(1);
    }
    T number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// The bytes in the first character, or 0 if that is a control character, a non-character or not UTF-8.
std::size_t printableLength(std::string_view raw) {
    const auto lead = static_cast<unsigned char>(raw[0]);
    const std::size_t length = std::countl_one(lead);
    if (length == 0) {
        return lead >= 0x20 && lead != 0x7f ? 1 : 0;
    }
    if (length == 1 || length > std::min<std::size_t>(4, raw.size())) {
        return 0;
    }
    std::uint32_t code = lead & (0x7f >> length);
    for (const char byte : raw.substr(1, length - 1)) {
        if ((byte & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (byte & 0x3f);
    }
    constexpr std::uint32_t lowest[] = {0xa0, 0x800, 0x10000};
    const bool isReserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
    return code >= lowest[length - 2] && !isReserved ? length : 0;
}

std::size_t editDistance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t cost = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
            diagonal = std::exchange(row[j], cost);
        }
    }
    return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const std::size_t first = text.find_first_not_of(blanks);
    return first == std::string_view::npos ? text.substr(0, 0)
                                           : text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    if (trim(text).empty()) {
        return pieces;
    }
    for (std::size_t begin = 0; begin <= text.size();) {
        const std::size_t end = std::min(text.find(separator, begin), text.size());
        pieces.push_back(trim(text.substr(begin, end - begin)));
        begin = end + 1;
    }
    return pieces;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
    std::string joined;
    for (const std::string& part : parts) {
        joined += &part == parts.data() ? "" : separator;
        joined += part;
    }
    return joined;
}

std::string toLower(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) {
        letter = letter >= 'A' && letter <= 'Z' ? char(letter - 'A' + 'a') : letter;
    }
    return lower;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
    return parseNumber<std::int64_t>(text);
}

std::optional<double> parseReal(std::string_view text) {
    return parseNumber<double>(text);
}

std::string groupedDigits(std::int64_t number) {
    std::string digits = std::to_string(number);
    for (auto at = std::ssize(digits) - 3; at > (number < 0 ? 1 : 0); at -= 3) {
        digits.insert(at, ",");
    }
    return digits;
}

std::string counted(std::int64_t number, std::string_view noun) {
    return text("{} {}{}", groupedDigits(number), noun, number == 1 ? "" : "s");
}

std::string byteSize(std::int64_t bytes) {
    auto size = double(bytes);
    const char* unit = "B";
    for (const char* larger : {"kB", "MB", "GB", "TB"}) {
        if (size >= 1000) {
            size /= 1000;
            unit = larger;
        }
    }
    return bytes < 1000 ? text("{} B", bytes) : text("{:.1f} {}", size, unit);
}

std::string duration(double microseconds) {
    if (microseconds < 1000) {
        return microseconds < 10 ? text("{:.1f} µs", microseconds) : text("{:.0f} µs", microseconds);
    }
    return microseconds < 1e6 ? text("{:.1f} ms", microseconds / 1e3) : text("{:.1f} s", microseconds / 1e6);
}

std::string printable(std::string_view raw) {
    std::string shown;
    while (!raw.empty()) {
        const std::size_t length = printableLength(raw);
        if (length > 0) {
            shown += raw.substr(0, length);
        } else {
            shown += text("\\x{:02x}", static_cast<unsigned char>(raw[0]));
        }
        raw.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return shown;
}

std::optional<std::string> nearest(std::string_view wanted, std::span<const std::string> candidates) {
    // Only the ends of very long names are compared, which bounds the quadratic cost.
    const auto key = [](std::string_view name) {
        return toLower(name.substr(name.size() - std::min(name.size(), 200UL)));
    };
    const std::string target = key(wanted);
    std::size_t bestDistance = std::max<std::size_t>(2, target.size() / 3) + 1;
    const std::string* best = nullptr;
    const std::string* container = nullptr;
    for (const std::string& candidate : candidates) {
        const std::string other = key(candidate);
        if (target.size() >= 3 && other.find(target) != std::string::npos &&
            (container == nullptr || candidate.size() < container->size())) {
            container = &candidate;
        }
        if (std::max(other.size(), target.size()) - std::min(other.size(), target.size()) >= bestDistance) {
            continue;
        }
        if (const std::size_t distance = editDistance(target, other); distance < bestDistance) {
            bestDistance = distance;
            best = &candidate;
        }
    }
    best = best != nullptr ? best : container;
    return best != nullptr ? std::optional(*best) : std::nullopt;
}

std::string suggestion(std::string_view wanted, std::span<const std::string> candidates) {
    const std::optional<std::string> found = nearest(wanted, candidates);
    return found ? text("; did you mean '{}'?", *found) : std::string();
}

}  // namespace graphstep

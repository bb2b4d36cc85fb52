#include "core/formats/pasted_text.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {
namespace {

constexpr std::size_t npos = std::string_view::npos;
/// More page text than this before a model is not a paste.
constexpr std::size_t headBytes = 1 << 18;
constexpr std::size_t fewestNumberedLines = 3;

using Lines = std::vector<std::string_view>;

Lines linesOf(std::string_view text) {
    Lines lines;
    for (std::size_t begin = 0; begin < text.size();) {
        const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
        lines.push_back(text.substr(begin, end - begin));
        begin = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    return lines;
}

/// What follows `number` and its separator on a line, if the line starts with that number.
std::optional<std::string_view> afterNumber(std::string_view line, std::size_t number) {
    const std::string digits = std::to_string(number);
    line = trim(line);
    if (!line.starts_with(digits) ||
        (line.size() > digits.size() && std::string_view(" \t:|").find(line[digits.size()]) == npos)) {
        return std::nullopt;
    }
    line = trim(line.substr(digits.size()));
    return line.substr(line.starts_with(':') || line.starts_with('|') ? 1 : 0);
}

struct Listing {
    Lines content;
    std::size_t end = 0;
};

/// Reads lines numbered 1, 2, 3... from `first` on. A number stands before its line's text or on a line above it.
Listing readListing(const Lines& lines, std::size_t first) {
    Listing listing{.end = first};
    while (listing.end < lines.size()) {
        const std::size_t number = listing.content.size() + 1;
        std::optional<std::string_view> content = afterNumber(lines[listing.end], number);
        if (!content) {
            break;
        }
        ++listing.end;
        if (content->empty() && listing.end < lines.size() && !afterNumber(lines[listing.end], number + 1)) {
            content = lines[listing.end++];
        }
        listing.content.push_back(*content);
    }
    return listing;
}

void noteIgnored(std::string_view ignored, std::string_view where, std::vector<Diagnostic>& notes) {
    Lines lines = linesOf(ignored);
    std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
    if (!lines.empty()) {
        const std::string_view first = trim(lines.front());
        const std::size_t shown = first.size() <= 60 ? first.size() : first.substr(0, 60).find_last_of(' ') + 1;
        notes.push_back(
            {.severity = Severity::Note,
             .message = text("ignored {} {} the model: \"{}{}\"", counted(std::ssize(lines), "line"), where,
                             first.substr(0, shown), lines.size() > 1 || shown < first.size() ? "..." : "")});
    }
}

bool isComment(std::string_view line) {
    return line.starts_with('#') || line.starts_with("//");
}

/// Whether a line could be the last of a model: it closes a bracket, or is a protobuf field.
bool couldEndModel(std::string_view line) {
    line = trim(line);
    const std::size_t word = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
    if (word > 0 && word != npos && line.substr(word).starts_with(": ")) {
        return true;
    }
    line = line.substr(0, line.find_last_not_of(",;") + 1);
    return line.ends_with('}') || line.starts_with('}') || line == "]" ||
           (line.ends_with('>') && (line.find("</") != npos || line.ends_with("/>")));
}

/// Leaves out a terminal's colour codes, and makes plain the no-break spaces that are not inside a string.
void appendPlain(std::string& out, std::string_view line) {
    bool inString = false;
    while (!line.empty()) {
        std::size_t taken = std::min(line.find_first_of("\"\\\x1b\xc2", 1), line.size());
        const std::size_t codeEnd = line.starts_with("\x1b[") ? line.find_first_not_of("0123456789;", 2) : line.size();
        if (codeEnd < line.size() && line[codeEnd] == 'm') {
            taken = codeEnd + 1;
        } else if (!inString && line.starts_with("\u00a0")) {
            out += ' ';
            taken = 2;
        } else {
            taken = line[0] == '\\' ? std::min<std::size_t>(2, line.size()) : taken;
            inString = inString != (line[0] == '"');
            out += line.substr(0, taken);
        }
        line.remove_prefix(taken);
    }
}

}  // namespace

std::string unwrapListing(std::string_view text, std::vector<Diagnostic>& notes) {
    Lines lines = linesOf(text);
    for (std::size_t first = 0; first < lines.size() && lines[first].data() - text.data() < headBytes; ++first) {
        Listing listing = readListing(lines, first);
        const auto filled = std::ranges::count_if(listing.content, [](std::string_view line) { return !line.empty(); });
        if (filled >= fewestNumberedLines && (listing.end - first) * 4 >= std::min<std::size_t>(lines.size(), 400)) {
            noteIgnored(text.substr(0, lines[first].data() - text.data()), "before", notes);
            notes.push_back({.severity = Severity::Note,
                             .message = "ignored the numbers of " + counted(std::ssize(listing.content), "line")});
            if (listing.end < lines.size()) {
                noteIgnored(text.substr(lines[listing.end].data() - text.data()), "after", notes);
            }
            lines = std::move(listing.content);
            break;
        }
    }
    std::string unwrapped;
    unwrapped.reserve(text.size() + 1);
    for (const std::string_view line : lines) {
        appendPlain(unwrapped, line);
        unwrapped += '\n';
    }
    return unwrapped;
}

void dropSurroundings(std::string& text, std::size_t start, std::vector<Diagnostic>& notes) {
    const std::string_view before = std::string_view(text).substr(0, start);
    if (!std::ranges::all_of(linesOf(before),
                             [](std::string_view line) { return trim(line).empty() || isComment(trim(line)); })) {
        noteIgnored(before, "before", notes);
    }
    std::replace_if(
        text.begin(), text.begin() + std::ptrdiff_t(start), [](char letter) { return letter != '\n'; }, ' ');

    const std::string_view tail =
        std::string_view(text).substr(std::max(start, text.size() - std::min(text.size(), headBytes)));
    const Lines lines = linesOf(tail);
    if (const auto last = std::find_if(lines.rbegin(), lines.rend(), couldEndModel); last != lines.rend()) {
        const std::size_t end = last->data() + last->size() - text.data();
        noteIgnored(std::string_view(text).substr(end), "after", notes);
        text.resize(end);
        text += '\n';
    }
}

std::size_t findLine(std::string_view text, bool (*accepts)(std::string_view rest)) {
    for (std::size_t at = 0; (at = text.find_first_not_of(" \t\n", at)) < headBytes; at = text.find('\n', at)) {
        if (accepts(text.substr(at))) {
            return at;
        }
    }
    return npos;
}

std::int64_t lineAt(std::string_view text, std::size_t offset) {
    return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

}  // namespace graphstep

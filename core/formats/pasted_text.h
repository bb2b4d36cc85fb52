#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/graph/model.h"

namespace graphstep {

// Text models often arrive copied from a web page or a chat. These steps take away what that adds, and say so.

/// Removes carriage returns, colour codes, no-break spaces outside strings and, if the lines are numbered, the numbers
/// and all text around the numbered lines.
[[nodiscard]] std::string unwrapListing(std::string_view text, std::vector<Diagnostic>& notes);

/// Blanks the text before `start`, keeping its line breaks, and cuts prose that follows the last closing bracket.
void dropSurroundings(std::string& text, std::size_t start, std::vector<Diagnostic>& notes);

/// The offset of the first line that starts, after any indentation, with text that `accepts` takes; or npos.
/// `accepts` sees everything from there to the end. Only the head of the text is searched.
[[nodiscard]] std::size_t findLine(std::string_view text, bool (*accepts)(std::string_view rest));

/// The line, from 1, that holds the byte at `offset`.
[[nodiscard]] std::int64_t lineAt(std::string_view text, std::size_t offset);

}  // namespace graphstep

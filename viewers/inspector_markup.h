#pragma once

#include <QString>
#include <string>
#include <string_view>

#include "core/graph/graph.h"

namespace graphstep {
struct PythonFrame;
}

// The pieces of the inspectors' pages. Whatever takes text that is not a QString escapes it.
namespace graphstep::markup {

/// Laying out text is slow enough that a Concat of thousands must not be listed whole at every step.
inline constexpr std::size_t mostRows = 200;
inline constexpr std::size_t mostLetters = 8000;

[[nodiscard]] QString escaped(std::string_view content);
[[nodiscard]] QString muted(std::string_view content);
/// Muted, and free to wrap at its underscores if it is long.
[[nodiscard]] QString breakable(std::string_view label);
[[nodiscard]] QString heading(std::string_view title, std::string_view subtitle);
[[nodiscard]] QString table(const QString& rows);

[[nodiscard]] QString section(const QString& title);
[[nodiscard]] QString row(std::string_view label, const QString& content);
/// Says how many of `count` are past mostRows.
[[nodiscard]] QString more(std::size_t count);
/// Text of several lines is usually code, so it gets the full width and keeps its indentation.
[[nodiscard]] QString textRow(std::string_view label, std::string_view content);
[[nodiscard]] QString metadataRows(const Metadata& metadata);
/// The blamed line among its neighbours if the file is here, and otherwise as the export recorded it.
[[nodiscard]] QString sourceRow(const PythonFrame& frame, const std::string& modelPath, int columns = 2);
/// Innermost first, as a debugger lists a stack.
[[nodiscard]] QString pythonRows(const Node& node, const std::string& modelPath);

}  // namespace graphstep::markup

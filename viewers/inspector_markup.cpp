#include "viewers/inspector_markup.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/graph/python_source.h"
#include "viewers/widgets.h"

namespace graphstep::markup {
namespace {

QString codeRow(const QString& content, int columns = 2) {
    return QString("<tr><td colspan='%1' bgcolor='").arg(columns) + Theme::colors().window.name() +
           "' style=\"padding:5px;white-space:pre-wrap;font-family:'" + monospaceFont().family() + "'\">" + content +
           "</td></tr>";
}

}  // namespace

QString escaped(std::string_view content) {
    return qs(content.substr(0, mostLetters)).toHtmlEscaped() + (content.size() > mostLetters ? "…" : "");
}

QString muted(std::string_view content) {
    return coloured(qs(content.substr(0, mostLetters)), Theme::colors().mutedText);
}

QString heading(std::string_view title, std::string_view subtitle) {
    return "<p style='margin:0'><span style='font-size:large;font-weight:600'>" + escaped(title) + "</span>&nbsp; " +
           muted(subtitle) + "</p>";
}

QString section(const QString& title) {
    return "<tr><td colspan='2' style='padding-top:7px;font-size:small;font-weight:600;color:" +
           Theme::colors().mutedText.name() + "'>" + title + "</td></tr>";
}

QString breakable(std::string_view label) {
    constexpr std::size_t longestUnbroken = 16;
    return label.size() > longestUnbroken ? muted(label).replace('_', "_&#8203;") : muted(label);
}

QString row(std::string_view label, const QString& content) {
    return "<tr><td width='22%' style='padding-right:8px'>" + breakable(label) + "</td><td>" + content + "</td></tr>";
}

QString more(std::size_t count) {
    return count > mostRows ? row("", muted("and " + groupedDigits(std::int64_t(count - mostRows)) + " more")) : "";
}

QString textRow(std::string_view label, std::string_view content) {
    if (content.find('\n') == std::string_view::npos) {
        return row(label, escaped(content));
    }
    return "<tr><td colspan='2'>" + muted(label) + "</td></tr>" + codeRow(escaped(content));
}

QString metadataRows(const Metadata& metadata) {
    QString rows = metadata.empty() ? "" : section("METADATA");
    for (const auto& [key, content] : std::span(metadata).first(std::min(metadata.size(), mostRows))) {
        rows += textRow(key, content);
    }
    return rows + more(metadata.size());
}

QString sourceRow(const PythonFrame& frame, const std::string& modelPath, int columns) {
    const SourceExcerpt excerpt =
        readExcerpt(frame, modelPath).value_or(SourceExcerpt{frame.line, {std::string(frame.code)}});
    std::size_t indent = std::string::npos;
    for (const std::string& line : excerpt.lines) {
        indent = std::min(indent, line.find_first_not_of(" \t"));
    }
    QStringList lines;
    for (const std::string& line : excerpt.lines) {
        const std::int64_t number = excerpt.firstLine + lines.size();
        const std::string_view code = std::string_view(line).substr(std::min(indent, line.size()));
        lines << muted(text("{} ", number)) + (number == frame.line ? "<b>" + escaped(code) + "</b>" : muted(code));
    }
    return frame.code.empty() ? "" : codeRow(lines.join("<br>"), columns);
}

QString pythonRows(const Node& node, const std::string& modelPath) {
    const std::vector<PythonFrame> stack = pythonStackOf(node);
    const std::vector<PythonModule> modules = pythonModulesOf(node);
    QString rows;
    if (!modules.empty()) {
        const auto [path, type] = modules.back();
        rows +=
            row("module", escaped(path) + (path.empty() ? "" : "&nbsp; ") + muted(type.substr(type.rfind('.') + 1)));
    }
    const PythonFrame* blamed = stack.empty() ? nullptr : &blamedFrame(stack);
    for (std::size_t depth = 0; depth < std::min(stack.size(), mostRows); ++depth) {
        const PythonFrame& frame = stack[stack.size() - 1 - depth];
        const std::string place = text("{}:{}", frame.fileName(), frame.line);
        rows += "<tr><td colspan='2'>" + (frame.isInTorch() ? muted(place) : escaped(place)) + "&nbsp; " +
                muted(frame.function) + "</td></tr>";
        rows += &frame == blamed ? sourceRow(frame, modelPath) : "";
    }
    rows += blamed != nullptr && blamed->file != blamed->fileName() ? row("file", muted(blamed->file)) : "";
    return rows.isEmpty() ? rows : section("PYTHON") + rows;
}

QString table(const QString& rows) {
    return "<table width='100%' cellspacing='0' cellpadding='1'>" + rows + "</table>";
}

}  // namespace graphstep::markup

#pragma once

#include <QColor>
#include <QRectF>
#include <functional>
#include <span>
#include <string>

#include "core/layout/sheets.h"
#include "viewers/graph/graph_facts.h"

class QPainter;
class QWidget;

namespace graphstep {

struct ThemeColors;

struct Picture {
    QRectF bounds;
    QColor background;
    /// Paints a part of the bounds. The painter is already moved and scaled.
    std::function<void(QPainter& painter, const QRectF& area, double scale)> paint;
};

/// Writes SVG, PDF or PNG, by the path's extension. Returns a remark for the user, or nothing.
std::string writePicture(const std::string& path, const Picture& picture);

/// Asks where to export a picture of the model. Empty if the user cancels.
[[nodiscard]] QString chooseExportPath(QWidget* parent, const QString& title, const Model& model);

/// Fails unless the path ends in .svg, .png, .pdf, .dot or .json.
void requireExportFormat(const std::string& path);

/// Writes the sheets in the format that the path's extension names. Returns a remark for the user, or nothing.
std::string exportSheets(const std::string& path, std::span<const layout::Sheet> sheets, const GraphFacts& facts,
                         Coloring coloring, const ThemeColors& colors);

}  // namespace graphstep

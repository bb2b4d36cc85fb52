#include "viewers/table/tree_export.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QPainter>
#include <array>
#include <cmath>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_export.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

using burnformat::ModuleTree;
using burnformat::TreeEntry;
using layout::TextStyle;

constexpr double lineHeight = 20;
constexpr double indent = 18;
constexpr double padding = 8;
constexpr double columnGap = 40;
constexpr std::size_t parametersCell = 2;

std::vector<std::string> shownCells(const TreeEntry& entry) {
    std::vector<std::string> cells = entry.cells();
    for (std::string& cell : cells) {
        cell = layout::shortened(cell, 80);
    }
    return cells;
}

/// One line for each entry. A long tree continues in further columns, which break between top-level entries.
class TreeSheet {
public:
    TreeSheet(const ModuleTree& tree, std::string title) : tree_(tree), title_(std::move(title)) {
        widen(ModuleTree::headings(), 0);
        for (const TreeEntry& entry : tree.entries) {
            widen(shownCells(entry), entry.depth);
        }
        double width = 0;
        for (const double cell : widths_) {
            width += cell;
        }
        const double height = double(tree.entries.size()) * lineHeight;
        const double columnHeight = height / std::max(1.0, std::floor(std::sqrt(height / width)));
        bounds_ = {0, -2.5 * lineHeight, diagramTextMeasure()(title_, TextStyle::Title) + 2 * padding, lineHeight};
        QPointF next;
        for (const TreeEntry& entry : tree.entries) {
            if (entry.depth == 0 && next.y() >= columnHeight) {
                next = {next.x() + width + columnGap, 0};
            }
            lines_.emplace_back(next, QSizeF(width, lineHeight));
            bounds_ |= lines_.back();
            next.ry() += lineHeight;
        }
        bounds_.adjust(-24, -24, 24, 24);
    }

    [[nodiscard]] const QRectF& bounds() const { return bounds_; }
    [[nodiscard]] QRectF boxOf(std::size_t index) const {
        return lines_[index].adjusted(tree_.entries[index].depth * indent, 1, 0, -1);
    }

    void paint(QPainter& painter, const QRectF& area, const ThemeColors& colors) const {
        painter.setFont(diagramFont(TextStyle::Title));
        painter.setPen(colors.text);
        painter.drawText(QPointF(padding, -1.8 * lineHeight), toQt(title_));
        for (std::size_t i = 0; i < lines_.size(); ++i) {
            if (lines_[i].top() == 0) {
                painter.setPen(colors.mutedText);
                paintCells(painter, ModuleTree::headings(), lines_[i].translated(0, -lineHeight), 0, TextStyle::Row);
            }
            if (const std::optional<std::size_t> parent = tree_.entries[i].parent) {
                const QPointF corner(boxOf(i).left() - indent / 2, lines_[i].center().y());
                const std::array bend{QPointF(corner.x(), boxOf(*parent).bottom()), corner,
                                      QPointF(boxOf(i).left(), corner.y())};
                painter.setPen(colors.border);
                painter.drawPolyline(bend.data(), bend.size());
            }
            if (lines_[i].intersects(area)) {
                paintEntry(painter, i, colors);
            }
        }
    }

private:
    void widen(const std::vector<std::string>& cells, int depth) {
        widths_.resize(cells.size());
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const double textWidth = diagramTextMeasure()(cells[i], i == 0 ? TextStyle::Title : TextStyle::Row);
            widths_[i] = std::max(widths_[i], textWidth + 3 * padding + (i == 0 ? depth * indent : 0));
        }
    }

    void paintEntry(QPainter& painter, std::size_t index, const ThemeColors& colors) const {
        const TreeEntry& entry = tree_.entries[index];
        if (entry.row == nullptr) {
            painter.fillRect(boxOf(index), blend(colors.canvas, colors.accent, entry.depth == 0 ? 0.2 : 0.08));
        } else if (entry.worst >= Severity::Warning) {
            const QColor& tint = entry.worst == Severity::Error ? colors.error : colors.warning;
            painter.fillRect(boxOf(index), blend(colors.canvas, tint, 0.3));
        }
        painter.setPen(colors.text);
        paintCells(painter, shownCells(entry), lines_[index], entry.depth,
                   entry.row == nullptr ? TextStyle::Title : TextStyle::Row);
    }

    void paintCells(QPainter& painter, const std::vector<std::string>& cells, QRectF place, int depth,
                    TextStyle nameStyle) const {
        for (std::size_t i = 0; i < cells.size(); place.translate(widths_[i++], 0)) {
            place.setWidth(widths_[i]);
            painter.setFont(diagramFont(i == 0 ? nameStyle : TextStyle::Row));
            painter.drawText(place.adjusted(padding + (i == 0 ? depth * indent : 0), 0, -padding, 0), toQt(cells[i]),
                             QTextOption(Qt::AlignVCenter | (i == parametersCell ? Qt::AlignRight : Qt::AlignLeft)));
        }
    }

    const ModuleTree& tree_;
    std::string title_;
    std::vector<double> widths_;
    std::vector<QRectF> lines_;
    QRectF bounds_;
};

std::string toJson(const ModuleTree& tree, const TreeSheet& sheet) {
    QJsonArray nodes;
    QJsonArray edges;
    for (std::size_t i = 0; i < tree.entries.size(); ++i) {
        const TreeEntry& entry = tree.entries[i];
        const QRectF box = sheet.boxOf(i);
        nodes.append(QJsonObject{{"name", toQt(entry.path)},
                                 {"kind", entry.row != nullptr ? "row" : "module"},
                                 {"x", box.x()},
                                 {"y", box.y()},
                                 {"width", box.width()},
                                 {"height", box.height()},
                                 {"shape", toQt(entry.shape)},
                                 {"source", toQt(entry.source)},
                                 {"parameters", qint64(entry.parameters)}});
        if (entry.parent) {
            edges.append(QJsonObject{{"from", toQt(tree.entries[*entry.parent].path)},
                                     {"to", toQt(entry.path)},
                                     {"kind", "holds"},
                                     {"stub", false}});
        }
    }
    const QJsonObject whole{{"schema", "graphstep-layout/1"},
                            {"nodes", nodes},
                            {"edges", edges},
                            {"stubs", QJsonArray()},
                            {"curves", QJsonArray()}};
    return QJsonDocument(whole).toJson().toStdString();
}

std::string toDot(const ModuleTree& tree) {
    std::string dot = "digraph {\nrankdir=LR;\nnode [fontname=sans, fontsize=11, height=0.3];\nedge [dir=none];\n";
    for (std::size_t i = 0; i < tree.entries.size(); ++i) {
        const TreeEntry& entry = tree.entries[i];
        std::vector<std::string> cells = shownCells(entry);
        std::erase(cells, "");
        std::ranges::transform(cells, cells.begin(), layout::dotText);
        dot += text("n{} [label=\"{}\", shape={}];\n", i, join(cells, "\\n"), entry.row != nullptr ? "box" : "folder");
        if (entry.parent) {
            dot += text("n{} -> n{};\n", *entry.parent, i);
        }
    }
    return dot + "}\n";
}

}  // namespace

std::string exportTree(const std::string& path, const Model& table, const ModuleTree& tree, const ThemeColors& colors) {
    requireExportFormat(path);
    const TreeSheet sheet(tree, layout::shortened(fileName(table.path), 80) + ": " + tree.summary());
    if (const std::string extension = fileExtension(path); extension == ".json" || extension == ".dot") {
        writeFile(path, extension == ".json" ? toJson(tree, sheet) : toDot(tree));
        return {};
    }
    const auto paint = [&](QPainter& painter, const QRectF& area, double) { sheet.paint(painter, area, colors); };
    return writePicture(path, {sheet.bounds(), colors.canvas, paint});
}

}  // namespace graphstep

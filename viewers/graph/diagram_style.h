#pragma once

#include <QColor>
#include <QFont>
#include <QPainterPath>
#include <QRectF>
#include <QString>

#include "core/layout/diagram.h"
#include "viewers/graph/diagram_marks.h"

namespace graphstep {

struct ThemeColors;

[[nodiscard]] inline QPointF toQt(layout::Point point) {
    return {point.x, point.y};
}
[[nodiscard]] inline QRectF toQt(const layout::Rect& rect) {
    return {rect.x, rect.y, rect.width, rect.height};
}
[[nodiscard]] inline QString toQt(std::string_view text) {
    return QString::fromUtf8(text.data(), qsizetype(text.size()));
}
[[nodiscard]] QPainterPath toPath(const layout::Curve& curve);
/// A rectangle that holds the whole curve.
[[nodiscard]] QRectF hullOf(const layout::Curve& curve);

[[nodiscard]] const QFont& diagramFont(layout::TextStyle style);
/// Measures in those fonts. Get it on the GUI thread; call it on any.
[[nodiscard]] const layout::MeasureText& diagramTextMeasure();

/// `amount` of `top` over `bottom`. Opaque, since transparency is slow on screen and poor in print.
[[nodiscard]] QColor blend(const QColor& bottom, const QColor& top, double amount);
[[nodiscard]] QColor statusColor(DiffStatus status, const ThemeColors& colors);
[[nodiscard]] QColor flagColor(Flag::Kind kind, const ThemeColors& colors);
/// The colour behind a box's title.
[[nodiscard]] QColor titleFill(const layout::Box& box, const BoxMarks& state, const DiagramMarks& marks,
                               const ThemeColors& colors);

}  // namespace graphstep

#include "viewers/graph/diagram_painter.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

using namespace layout;

constexpr double cornerRadius = 5;
constexpr double smallestZoomForLabels = 0.6;
constexpr double smallestZoomForRows = 0.45;
constexpr double smallestZoomForTitles = 0.3;
constexpr double smallestZoomForCurves = 0.12;

QRectF grown(const QRectF& rect, double by) {
    return rect.adjusted(-by, -by, by, by);
}

double radiusOf(const Box& box) {
    return box.kind == BoxKind::Node || box.kind == BoxKind::Group ? cornerRadius : box.rect.height / 2;
}

class DiagramPainter {
public:
    DiagramPainter(QPainter& painter, const Scene& scene, const QRectF& visible, double zoom)
        : painter_(painter),
          diagram_(scene.diagram),
          marks_(scene.marks),
          facts_(scene.facts),
          colors_(scene.colors),
          highlight_(scene.highlight),
          visible_(grown(visible, 60)),
          bands_(diagram_.bandsBetween(visible_.top(), visible_.bottom())),
          zoom_(zoom) {}

    void paint() {
        if (zoom_ < smallestZoomForCurves) {
            paintFromAfar();
        } else {
            painter_.setRenderHint(QPainter::Antialiasing);
            forEach(&Band::frames, &DiagramPainter::paintFrame);
            forEach(&Band::boxes, &DiagramPainter::paintSearchGlow);
            forEach(&Band::wires, &DiagramPainter::paintWire);
            if (zoom_ >= smallestZoomForLabels) {
                forEach(&Band::wires, &DiagramPainter::paintWireLabel);
            }
            if (zoom_ >= smallestZoomForTitles) {
                forEach(&Band::frames, &DiagramPainter::paintFrameTitle);
            }
            forEach(&Band::boxes, &DiagramPainter::paintBox);
        }
        painter_.setRenderHint(QPainter::Antialiasing);
        for (const Flag& flag : marks_.flags) {
            paintFlag(flag);
        }
        if (highlight_.box != noBox) {
            paintRing(diagram_.boxes[highlight_.box], colors_.accent, 3, std::max(3.0, 2 / zoom_));
        }
        if (zoom_ >= smallestZoomForRows) {
            forEach(&Band::boxes, &DiagramPainter::paintBadges);
        }
    }

private:
    template <typename Item, typename Paint>
    void forEach(std::vector<Item> Band::* items, Paint paintItem) {
        for (const Band& band : bands_) {
            for (const Item& item : band.*items) {
                (this->*paintItem)(item);
            }
        }
    }

    [[nodiscard]] static double width(std::string_view text, TextStyle style) {
        return diagramTextMeasure()(text, style);
    }

    void write(double left, double middle, std::string_view text, TextStyle style, const QColor& color) {
        const QFont& font = diagramFont(style);
        painter_.setFont(font);
        painter_.setPen(color);
        painter_.drawText(QPointF(left, middle + font.pixelSize() * 0.36), toQt(text));
    }

    void shape(const QRectF& rect, double radius, const QBrush& fill, const QPen& outline = Qt::NoPen) {
        painter_.setPen(outline);
        painter_.setBrush(fill);
        painter_.drawRoundedRect(rect, radius, radius);
    }

    /// A chevron whose tip points along `direction`.
    void chevron(QPointF center, QPointF direction, const QColor& color) {
        const QPointF along = direction * 1.7;
        const QPointF across(-direction.y() * 3.2, direction.x() * 3.2);
        const QPointF corners[] = {center - along + across, center + along, center - along - across};
        painter_.setPen(QPen(color, 1.4, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter_.drawPolyline(corners, 3);
    }

    /// Straight hairlines and plain rectangles, skipping boxes that would land on the pixel just painted.
    void paintFromAfar() {
        painter_.setRenderHint(QPainter::Antialiasing, false);
        const double pixel = 1 / zoom_;
        QList<QLineF> lines;
        for (const Band& band : bands_) {
            for (std::size_t i = 0; i < band.wires.size() && pixel < 100; ++i) {
                const Curve& curve = band.wires[i].curve;
                for (std::size_t point = 3; point < curve.size(); point += 3) {
                    lines.emplace_back(toQt(curve[point - 3]), toQt(curve[point]));
                }
            }
        }
        painter_.setPen(QPen(colors_.border, 0));
        painter_.drawLines(lines);
        Point last{-pixel, -pixel};
        for (const Band& band : bands_) {
            for (const BoxId id : band.boxes) {
                const Box& box = diagram_.boxes[id];
                if (std::abs(box.rect.x - last.x) >= pixel || std::abs(box.rect.y - last.y) >= pixel) {
                    last = {box.rect.x, box.rect.y};
                    painter_.fillRect(
                        QRectF(last.x, last.y, std::max(box.rect.width, pixel), std::max(box.rect.height, pixel)),
                        titleFill(box, marks_.boxes[id], marks_, colors_));
                }
            }
        }
    }

    [[nodiscard]] QColor ground(ScopeId scope) const {
        const int depth = std::min(diagram_.structure->scopes[scope].depth, 5);
        return blend(colors_.canvas, colors_.dark ? QColor(0x8FA8D0) : QColor(0x4A6A9E), 0.038 * depth);
    }

    void paintFrame(const Frame& frame) {
        // Cut down to the view, because filling a huge rounded shape is slow.
        if (const QRectF rect = toQt(frame.rect) & visible_; !rect.isEmpty()) {
            const QColor fill = ground(frame.scope);
            shape(rect, 7, fill, QPen(blend(fill, colors_.edge, 0.3), 1));
        }
    }

    void paintFrameTitle(const Frame& frame) {
        const QRectF rect = toQt(frame.title);
        if (rect.intersects(visible_)) {
            shape(rect, 4, ground(frame.scope));
            chevron({rect.left() + 8, rect.center().y()}, {0, 1}, colors_.mutedText);
            write(rect.left() + glyphWidth + 3, rect.center().y(), diagram_.frameTitle(frame.scope),
                  TextStyle::RowLabel, colors_.mutedText);
        }
    }

    /// Invalid for a line that nothing singles out.
    [[nodiscard]] QColor emphasis(const Wire& wire) const {
        if (wire.value == highlight_.value || wire.value == highlight_.hoveredValue) {
            return colors_.accent;
        }
        if (highlight_.outputs.contains(wire.value)) {
            return colors_.consumer;
        }
        if (highlight_.inputs.contains(wire.value) &&
            (wire.to == highlight_.box ||
             (wire.to == noBox && wire.curve.back().y <= diagram_.boxes[highlight_.box].rect.y))) {
            return colors_.producer;
        }
        return {};
    }

    void paintWire(const Wire& wire) {
        if (!hullOf(wire.curve).intersects(visible_)) {
            return;
        }
        QColor color = emphasis(wire);
        const double thickness = color.isValid() ? std::max(2.0, 1.5 / zoom_) : wire.valueCount > 1 ? 2 : 1;
        if (!color.isValid()) {
            const ValueSummary* summary = facts_.summary(*diagram_.graph, wire.value);
            const bool isPending = facts_.snapshot && summary == nullptr;
            color = summary != nullptr && summary->stats && summary->stats->nan > 0
                        ? colors_.nan
                        : blend(colors_.canvas, colors_.edge, isPending ? 0.55 : 1);
        }
        const QPainterPath path = toPath(wire.curve);
        painter_.strokePath(path, QPen(color, thickness, Qt::SolidLine, Qt::FlatCap));
        if (wire.to != noBox && zoom_ >= smallestZoomForTitles) {
            paintArrow(wire.curve, color, 5.5 + thickness);
        }
    }

    void paintArrow(const Curve& curve, const QColor& color, double length) {
        const QPointF tip = toQt(curve.back());
        QLineF shaft(tip, tip);
        for (auto point = curve.rbegin(); point != curve.rend() && shaft.length() < 3; ++point) {
            shaft.setP2(toQt(*point));
        }
        shaft.setLength(length);
        const QPointF across(-shaft.dy() * 0.42, shaft.dx() * 0.42);
        const QPointF corners[] = {tip, shaft.p2() + across, shaft.p2() - across};
        painter_.setPen(Qt::NoPen);
        painter_.setBrush(color);
        painter_.drawConvexPolygon(corners, 3);
    }

    void paintWireLabel(const Wire& wire) {
        if (wire.label.width <= 0 || !toQt(wire.label).intersects(visible_)) {
            return;
        }
        std::string label = wire.valueCount > 1 ? counted(wire.valueCount, "value")
                                                : shapeLabel(facts_.type(*diagram_.graph, wire.value));
        // An observed shape may be longer than the one that the layout left room for.
        constexpr double tightest = 0.7;
        const double room = wire.label.width + 3;
        for (std::size_t most = label.size(); most > 3 && width(label, TextStyle::EdgeLabel) * tightest > room;) {
            label = shortened(label, --most);
        }
        const double scale = std::min(1.0, room / std::max(1.0, width(label, TextStyle::EdgeLabel)));
        const QColor color = emphasis(wire);
        const QTransform before = painter_.transform();
        painter_.translate(wire.label.x, wire.label.center().y);
        painter_.scale(scale, scale);
        write(0, 0, label, TextStyle::EdgeLabel, color.isValid() ? color : colors_.mutedText);
        painter_.setTransform(before);
    }

    void paintRing(const Box& box, const QColor& color, double gap, double thickness,
                   Qt::PenStyle style = Qt::SolidLine) {
        shape(grown(toQt(box.rect), gap), radiusOf(box) + gap, Qt::NoBrush, QPen(color, thickness, style));
    }

    void paintSearchGlow(BoxId id) {
        if (const Box& box = diagram_.boxes[id]; marks_.boxes[id].found) {
            shape(grown(toQt(box.rect), 7), radiusOf(box) + 7, blend(colors_.canvas, colors_.accent, 0.3));
        }
    }

    void paintBox(BoxId id) {
        const Box& box = diagram_.boxes[id];
        if (!toQt(box.rect).intersects(visible_)) {
            return;
        }
        const BoxMarks& state = marks_.boxes[id];
        if (box.kind == BoxKind::Node || box.kind == BoxKind::Group) {
            paintCard(box, state);
        } else {
            paintPill(box, state);
        }
        if (id == highlight_.hoveredBox) {
            paintRing(box, colors_.accent, 2, 1);
        } else if (highlight_.producers.contains(id)) {
            paintRing(box, colors_.producer, 2.5, 1.4, Qt::DashLine);
        } else if (highlight_.consumers.contains(id)) {
            paintRing(box, colors_.consumer, 2.5, 1.6, Qt::DotLine);
        }
        if (state.breakpoint) {
            shape(grown(breakpointSpot(box), -2), 6, colors_.error, QPen(colors_.canvas, 1.5));
        } else if (id == highlight_.hoveredBox && box.kind == BoxKind::Node) {
            shape(grown(breakpointSpot(box), -3), 5, colors_.canvas, QPen(colors_.error, 1.2));
        }
    }

    void paintPill(const Box& box, const BoxMarks& state) {
        const QRectF rect = toQt(box.rect);
        const bool isPort = box.kind == BoxKind::Input || box.kind == BoxKind::Output;
        QPen outline(box.kind == BoxKind::Undefined ? colors_.error : colors_.edge, 1,
                     isPort ? Qt::SolidLine : Qt::DashLine);
        if (box.isStub()) {
            outline = QPen(blend(colors_.canvas, colors_.accent, box.value == highlight_.value ? 1 : 0.45), 1);
        }
        shape(rect, radiusOf(box), isPort ? titleFill(box, state, marks_, colors_) : colors_.surface, outline);
        if (zoom_ < smallestZoomForTitles) {
            return;
        }
        const double middle = rect.center().y();
        if (box.isStub()) {
            chevron({rect.left() + 10, middle}, {0, box.kind == BoxKind::StubIn ? -1.0 : 1.0}, colors_.accent);
            write(rect.left() + glyphWidth + 4, middle, box.title, TextStyle::EdgeLabel, colors_.accent);
        } else {
            write(rect.center().x() - width(box.title, TextStyle::Title) / 2, middle, box.title, TextStyle::Title,
                  box.kind == BoxKind::Undefined ? colors_.error : colors_.text);
        }
    }

    void paintCard(const Box& box, const BoxMarks& state) {
        const QRectF rect = toQt(box.rect);
        const bool isGroup = box.kind == BoxKind::Group;
        const QColor fill = titleFill(box, state, marks_, colors_);
        const bool isPale = state.waiting > 0 && marks_.coloring == Coloring::Operator;
        const QPen outline(isPale ? blend(colors_.surface, titleFill(box, {}, marks_, colors_), colors_.dark ? 1 : 0.6)
                                  : blend(fill, colors_.text, 0.18),
                           1);
        if (isGroup && diagram_.structure->scopes[box.group].repeatCount > 1) {
            shape(rect.translated(4, 4), cornerRadius, colors_.surface, QPen(colors_.border, 1));
        }
        if (box.rows.empty()) {
            shape(rect, cornerRadius, fill, outline);
        } else {
            shape(rect, cornerRadius, colors_.surface);
            shape({rect.x(), rect.y(), rect.width(), titleHeight}, cornerRadius, fill);
            painter_.fillRect(QRectF(rect.x(), rect.y() + titleHeight / 2.0, rect.width(), titleHeight / 2.0), fill);
            shape(rect, cornerRadius, Qt::NoBrush, outline);
        }
        if (zoom_ < smallestZoomForTitles) {
            return;
        }
        const double middle = rect.top() + titleHeight / 2.0;
        const QColor ink = ThemeColors::textOn(fill);
        if (isGroup) {
            chevron({rect.left() + textPadding + 3, middle}, {1, 0}, ink);
            paintComposition(box);
        }
        const double left = isGroup            ? rect.left() + textPadding + glyphWidth
                            : box.rows.empty() ? rect.center().x() - width(box.title, TextStyle::Title) / 2
                                               : rect.left() + textPadding;
        write(left, middle, box.title, TextStyle::Title, ink);
        for (int row = 0; row < std::ssize(box.rows) && zoom_ >= smallestZoomForRows; ++row) {
            paintRow(box.rows[row], toQt(box.rowRect(row)));
        }
    }

    /// A bar of the colours of the operators inside a group.
    void paintComposition(const Box& box) {
        const Scope& scope = diagram_.structure->scopes[box.group];
        const double perNode = (box.rect.width - 2 * textPadding) / scope.nodeCount;
        double x = box.rect.x + textPadding;
        for (int category = 0; category < opCategoryCount; ++category) {
            if (const double length = perNode * scope.categoryCounts[category]; length > 0) {
                painter_.fillRect(QRectF(x, box.rect.bottom() - 9, length, 4), colors_.category(OpCategory(category)));
                x += length;
            }
        }
    }

    void paintRow(const Row& row, const QRectF& rect) {
        if (row.value != noValue) {
            const NodeId producer = diagram_.graph->value(row.value).producer;
            const auto flag = std::ranges::find(marks_.flags, producer, &Flag::node);
            if (flag != marks_.flags.end()) {
                shape(rect.adjusted(2, 0, -2, 0), 3, blend(colors_.surface, flagColor(flag->kind, colors_), 0.4));
            } else if (row.value == highlight_.value || row.value == highlight_.hoveredValue) {
                shape(rect.adjusted(2, 0, -2, 0), 3, blend(colors_.surface, colors_.accent, 0.22));
            }
        }
        if (row.isActivation && marks_.coloring == Coloring::Operator) {
            shape(rect.adjusted(2, 0, -2, 0), 3, blend(colors_.surface, colors_.category(OpCategory::Activation), 0.3));
        }
        const double middle = rect.center().y();
        double x = rect.left() + textPadding;
        if (!row.label.empty()) {
            write(x, middle, row.label, TextStyle::RowLabel, row.body >= 0 ? colors_.accent : colors_.text);
            x += width(row.label, TextStyle::RowLabel) + rowGap;
        }
        write(x, middle, row.text, TextStyle::Row, row.value != noValue ? colors_.text : colors_.mutedText);
        if (row.body >= 0) {
            chevron({rect.right() - textPadding - 2, middle}, {1, 0}, colors_.accent);
        }
    }

    /// Words on the top right corner, so that no state is told by colour alone.
    void paintBadges(BoxId id) {
        const Box& box = diagram_.boxes[id];
        const BoxMarks& state = marks_.boxes[id];
        if (!toQt(box.rect).intersects(visible_)) {
            return;
        }
        double right = box.rect.right() + 8;
        const auto badge = [&](std::string_view word, const QColor& fill) {
            const double length = std::max(13.0, width(word, TextStyle::Row) + 8);
            const QRectF rect(right - length, box.rect.y - 9, length, 13);
            shape(rect, 6.5, fill, QPen(colors_.canvas, 1));
            write(rect.center().x() - width(word, TextStyle::Row) / 2, rect.center().y(), word, TextStyle::Row,
                  ThemeColors::textOn(fill));
            right -= length + 1;
        };
        if (state.severity > Severity::Note) {
            badge("!", state.severity == Severity::Error ? colors_.error : colors_.warning);
        }
        if (state.widened > 0) {
            badge(state.widened > 1 ? groupedDigits(state.widened) + " widened" : "widened", colors_.border);
        }
        if (state.isEdited) {
            badge("edited", colors_.warning);
        }
        if (state.hasNaN || state.hasInf) {
            badge(state.hasNaN ? "NaN" : "Inf", state.hasNaN ? colors_.nan : colors_.warning);
        }
        if (state.status == DiffStatus::Culprit || (state.status && marks_.coloring == Coloring::DiffStatus)) {
            badge(name(*state.status), state.status == DiffStatus::Culprit ? colors_.error : colors_.border);
        }
        if (!std::isnan(state.figure) && (marks_.coloring != Coloring::NonFinite || state.figure > 0)) {
            badge(figureText(marks_.coloring, state.figure), colors_.border);
        } else if (state.executed > 0 && state.waiting > 0) {
            badge(groupedDigits(state.executed) + " run", colors_.border);
        }
    }

    /// A halo, and a pointer at the box's left that keeps its size as the view zooms out.
    void paintFlag(const Flag& flag) {
        const Box& box = diagram_.boxes[flag.box];
        const QColor color = flagColor(flag.kind, colors_);
        paintRing(box, color, 3.5, 5);
        const QTransform before = painter_.transform();
        painter_.translate(box.rect.x - 9, box.rect.y + titleHeight / 2.0);
        painter_.scale(std::max(1.0, 0.9 / zoom_), std::max(1.0, 0.9 / zoom_));
        const double length = width(flag.text, TextStyle::RowLabel) + 17;
        const QPointF corners[] = {{0, 0}, {-8, 9}, {-length, 9}, {-length, -9}, {-8, -9}};
        painter_.setPen(QPen(color, 1.5, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter_.setBrush(color);
        painter_.drawConvexPolygon(corners, 5);
        write(6 - length, 0, flag.text, TextStyle::RowLabel, ThemeColors::textOn(color));
        painter_.setTransform(before);
    }

    QPainter& painter_;
    const Diagram& diagram_;
    const DiagramMarks& marks_;
    const GraphFacts& facts_;
    const ThemeColors& colors_;
    const Highlight& highlight_;
    QRectF visible_;
    std::span<const Band> bands_;
    double zoom_;
};

}  // namespace

Highlight Highlight::of(const Diagram& diagram, BoxId box, ValueId value) {
    Highlight highlight{.box = box, .value = value};
    for (const Link& link : diagram.links) {
        if (link.to == box || link.value == value) {
            highlight.producers.insert(link.from);
        }
        if (link.from == box || link.value == value) {
            highlight.consumers.insert(link.to);
        }
        if (link.to == box) {
            highlight.inputs.insert(link.value);
        } else if (link.from == box) {
            highlight.outputs.insert(link.value);
        }
    }
    return highlight;
}

void paintDiagram(QPainter& painter, const Scene& scene, const QRectF& visible, double zoom) {
    painter.save();
    DiagramPainter(painter, scene, visible, zoom).paint();
    painter.restore();
}

QRectF breakpointSpot(const Box& box) {
    return {box.rect.x - 10, box.rect.y + titleHeight / 2.0 - 8, 16, 16};
}

}  // namespace graphstep

#include "viewers/graph/canvas_overlays.h"

#include <QCoreApplication>
#include <QMouseEvent>
#include <QPainter>

#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

constexpr int mapWidth = 76;
constexpr int mapMargin = 8;
constexpr int legendPadding = 10;
constexpr int scaleWidth = 180;
constexpr int legendLine = 18;

QString whyNoFigures(Coloring coloring) {
    switch (coloring) {
        case Coloring::DiffError:
            return Legend::tr("Compare two models to see this");
        case Coloring::Effect:
            return Legend::tr("Only lossy copies have this");
        case Coloring::Parameters:
            return Legend::tr("No weights here");
        default:
            return Legend::tr("Run the model to see this");
    }
}

}  // namespace

OverviewMap::OverviewMap(GraphCanvas& canvas, QWidget* parent) : QWidget(parent), canvas_(canvas) {
    setFixedWidth(mapWidth);
    setAccessibleName(tr("Overview"));
    connect(&canvas, &GraphCanvas::viewChanged, this, [this] { update(); });
    connect(&canvas, &GraphCanvas::contentChanged, this, [this] {
        boxes_ = {};
        update();
    });
}

QTransform OverviewMap::toMap() const {
    constexpr double largestScale = 0.16;
    const layout::Rect& bounds = canvas_.diagram()->bounds;
    const double across = std::min(largestScale, (width() - 2.0 * mapMargin) / std::max(bounds.width, 1.0));
    const double down = std::min(largestScale, (height() - 2.0 * mapMargin) / std::max(bounds.height, 1.0));
    return {across, 0, 0, down, (width() - bounds.width * across) / 2, mapMargin};
}

void OverviewMap::paintBoxes() {
    const ThemeColors& colors = Theme::colors();
    const layout::Diagram& diagram = *canvas_.diagram();
    const DiagramMarks& marks = canvas_.marks();
    const QTransform transform = toMap();
    boxes_ = QPixmap(size() * devicePixelRatio());
    boxes_.setDevicePixelRatio(devicePixelRatio());
    boxes_.fill(colors.window);
    QPainter painter(&boxes_);
    // Thousands of boxes share a pixel in a large graph, and only the first is painted.
    std::vector<bool> isPainted(std::size_t(width()) * height());
    std::vector<const QColor*> ticks(height());
    for (std::size_t id = 0; id < diagram.boxes.size(); ++id) {
        const layout::Box& box = diagram.boxes[id];
        const BoxMarks& state = marks.boxes[id];
        const QRectF area = transform.mapRect(toQt(box.rect));
        const int y = std::clamp(int(area.y()), 0, height() - 1);
        const std::size_t pixel = std::size_t(y) * width() + std::clamp(int(area.x()), 0, width() - 1);
        if (!isPainted[pixel] && !box.isStub()) {
            isPainted[pixel] = true;
            const QColor fill = titleFill(box, state, marks, colors);
            painter.fillRect(QRectF(area.topLeft(), area.size().expandedTo({2, 1})),
                             state.waiting > 0 || box.value != noValue ? blend(fill, colors.edge, 0.3) : fill);
        }
        if (state.breakpoint || state.status == DiffStatus::Culprit || state.severity == Severity::Error) {
            ticks[y] = &colors.error;
        } else if (ticks[y] == nullptr && (state.found || state.widened > 0 || state.hasNaN)) {
            ticks[y] = state.found || state.widened > 0 ? &colors.accent : &colors.nan;
        }
    }
    for (int y = 0; y < height(); ++y) {
        if (ticks[y] != nullptr) {
            painter.fillRect(width() - 6, y - 1, 6, 3, *ticks[y]);
        }
    }
}

void OverviewMap::paintEvent(QPaintEvent* /*event*/) {
    const ThemeColors& colors = Theme::colors();
    QPainter painter(this);
    painter.fillRect(rect(), colors.window);
    if (canvas_.diagram()) {
        if (boxes_.size() != size() * devicePixelRatio()) {
            paintBoxes();
        }
        painter.drawPixmap(0, 0, boxes_);
        const QTransform transform = toMap();
        const auto rule = [&](layout::BoxId box, const QColor& color) {
            const double y = transform.map(toQt(canvas_.diagram()->boxes[box].rect.center())).y();
            painter.fillRect(QRectF(0, y - 1, width(), 2), color);
        };
        if (canvas_.highlight().box != layout::noBox) {
            rule(canvas_.highlight().box, colors.accent);
        }
        for (const Flag& flag : canvas_.marks().flags) {
            rule(flag.box, flagColor(flag.kind, colors));
        }
        QRectF view = transform.mapRect(canvas_.visibleArea());
        const QPointF center = view.center();
        view.setSize(view.size().expandedTo({8, 6}));
        view.moveCenter(center);
        QColor wash = colors.accent;
        wash.setAlphaF(0.12F);
        painter.setPen(colors.accent);
        painter.setBrush(wash);
        painter.drawRect(view.toRect() & rect().adjusted(2, 1, -2, -2));
    }
    painter.fillRect(0, 0, 1, height(), colors.border);
}

void OverviewMap::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void OverviewMap::mouseMoveEvent(QMouseEvent* event) {
    if (canvas_.diagram() && event->buttons().testFlag(Qt::LeftButton)) {
        QPointF center = toMap().inverted().map(event->position());
        if (const layout::Rect& bounds = canvas_.diagram()->bounds; bounds.width < canvas_.visibleArea().width()) {
            center.setX(bounds.center().x);
        }
        canvas_.scrollTo({center, canvas_.camera().zoom});
    }
}

void OverviewMap::wheelEvent(QWheelEvent* event) {
    QCoreApplication::sendEvent(&canvas_, event);
}

Legend::Legend(GraphCanvas& canvas) : QWidget(&canvas), canvas_(canvas) {
    setObjectName(QStringLiteral("graphLegend"));
    setAttribute(Qt::WA_TransparentForMouseEvents);
    canvas.installEventFilter(this);
    connect(&canvas, &GraphCanvas::contentChanged, this, &Legend::refresh);
    hide();
}

void Legend::setShownForOperators(bool shown) {
    shownForOperators_ = shown;
    refresh();
}

bool Legend::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Resize) {
        refresh();
    }
    return false;
}

void Legend::refresh() {
    const ThemeColors& colors = Theme::colors();
    const DiagramMarks& marks = canvas_.marks();
    // Each node spells out its status, so a narrow view can spare that legend.
    const bool isInTheWay = marks.coloring == Coloring::DiffStatus && canvas_.width() < 600;
    setVisible(canvas_.diagram() && !isInTheWay && (marks.coloring != Coloring::Operator || shownForOperators_));
    if (isHidden()) {
        return;
    }
    title_ = toQt(name(marks.coloring));
    entries_.clear();
    hasScale_ = false;
    if (marks.coloring == Coloring::Operator) {
        const layout::Scope& everything = canvas_.diagram()->structure->scopes[layout::rootScope];
        for (int category = 0; category < opCategoryCount; ++category) {
            if (everything.categoryCounts[category] > 0) {
                entries_.emplace_back(colors.category(OpCategory(category)), toQt(name(OpCategory(category))));
            }
        }
    } else if (marks.coloring == Coloring::DiffStatus) {
        for (const auto status :
             {DiffStatus::Culprit, DiffStatus::Inherited, DiffStatus::Match, DiffStatus::Unchecked}) {
            entries_.emplace_back(statusColor(status, colors), toQt(name(status)));
        }
    } else if (std::ranges::none_of(marks.boxes, [](const BoxMarks& box) { return box.figure >= 0; })) {
        entries_.emplace_back(QColor(), whyNoFigures(marks.coloring));
    } else if (marks.coloring == Coloring::NonFinite) {
        entries_ = {
            {colors.nan, tr("Holds NaN")}, {colors.warning, tr("Holds Inf")}, {colors.success, tr("All finite")}};
    } else {
        hasScale_ = true;
        title_ += marks.coloring == Coloring::Flops ? tr(" (estimated, log scale)") : tr(" (log scale)");
    }
    // A scale takes one line, so that it hides little of a small view.
    int widest = fontMetrics().horizontalAdvance(title_) + (hasScale_ ? scaleWidth : 0);
    for (const auto& [color, label] : entries_) {
        widest = std::max(widest, legendLine + fontMetrics().horizontalAdvance(label));
    }
    resize(std::min(widest + 2 * legendPadding, canvas_.width() - 2 * legendPadding),
           legendLine * int(entries_.size() + 1) + legendPadding + 4);
    move(legendPadding, canvas_.height() - height() - legendPadding);
    update();
}

void Legend::paintEvent(QPaintEvent* /*event*/) {
    const ThemeColors& colors = Theme::colors();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colors.border);
    painter.setBrush(colors.surface);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6);
    QRect line(legendPadding, 7, width() - 2 * legendPadding, legendLine);
    painter.setPen(colors.mutedText);
    painter.drawText(line, Qt::AlignVCenter,
                     fontMetrics().elidedText(title_, Qt::ElideRight, line.width() - (hasScale_ ? scaleWidth : 0) + 1));
    painter.setPen(colors.text);
    for (const auto& [color, label] : entries_) {
        line.translate(0, legendLine);
        if (color.isValid()) {
            painter.fillRect(line.x(), line.y() + 3, 12, 12, color);
        }
        painter.drawText(line.adjusted(color.isValid() ? legendLine : 0, 0, 0, 0), Qt::AlignVCenter, label);
    }
    if (hasScale_) {
        const DiagramMarks& marks = canvas_.marks();
        const QString low = toQt(figureText(marks.coloring, marks.lowest)) + ' ';
        const QString high = ' ' + toQt(figureText(marks.coloring, marks.highest));
        line.setLeft(line.right() - scaleWidth + legendPadding);
        painter.drawText(line, Qt::AlignVCenter, low);
        painter.drawText(line, Qt::AlignVCenter | Qt::AlignRight, high);
        line.adjust(fontMetrics().horizontalAdvance(low), 4, -fontMetrics().horizontalAdvance(high), -3);
        QLinearGradient scale(line.left(), 0, line.right(), 0);
        for (const double stop : {0.0, 0.25, 0.5, 0.75, 1.0}) {
            scale.setColorAt(stop, ThemeColors::heat(stop));
        }
        painter.fillRect(line, scale);
    }
}

}  // namespace graphstep

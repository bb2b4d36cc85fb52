#include "viewers/graph/graph_canvas.h"

#include <QApplication>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <cmath>

#include "viewers/graph/diagram_style.h"
#include "viewers/graph/scope_names.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

constexpr double largestZoom = 4;
constexpr double margin = 28;

}  // namespace

GraphCanvas::GraphCanvas(const GraphFacts& facts, QWidget* parent) : QWidget(parent), facts_(facts) {
    setAccessibleName(tr("Graph"));
    setAttribute(Qt::WA_OpaquePaintEvent);
    setFocusPolicy(Qt::StrongFocus);
    setMouseTracking(true);
    setMinimumSize(160, 120);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    connect(&Theme::instance(), &Theme::changed, this, [this] { setMarks(marks_); });
}

void GraphCanvas::setDiagram(layout::DiagramPointer diagram, DiagramMarks marks) {
    diagram_ = std::move(diagram);
    highlight_ = {};
    setMarks(std::move(marks));
}

void GraphCanvas::setMarks(DiagramMarks marks) {
    marks_ = std::move(marks);
    update();
    emit contentChanged();
}

void GraphCanvas::setHighlight(Highlight highlight) {
    highlight_ = std::move(highlight);
    update();
    emit viewChanged();
}

void GraphCanvas::setPlaceholder(const QString& message) {
    placeholder_ = message;
    update();
}

double GraphCanvas::fittingZoom() const {
    const layout::Rect bounds = diagram_ ? diagram_->bounds : layout::Rect();
    return std::min((width() - 2 * margin) / std::max(bounds.width, 1.0),
                    (height() - 2 * margin) / std::max(bounds.height, 1.0));
}

void GraphCanvas::setCamera(Camera camera) {
    if (diagram_) {
        // Some of the diagram always stays in view.
        const QPointF slack = QPointF(width(), height()) * 0.45 / camera.zoom;
        camera.center = {std::clamp(camera.center.x(), -slack.x(), diagram_->bounds.width + slack.x()),
                         std::clamp(camera.center.y(), -slack.y(), diagram_->bounds.height + slack.y())};
    }
    camera_ = camera;
    isAtStart_ = isFitted_ = false;
    update();
    emit viewChanged();
}

void GraphCanvas::scrollTo(Camera camera) {
    setCamera(camera);
    emit scrolledByUser();
}

void GraphCanvas::showStart() {
    if (!diagram_ || diagram_->boxes.empty()) {
        return;
    }
    const QRectF bounds = toQt(diagram_->bounds);
    // An outline can be read from further away than nodes can, since its scopes are named beside it.
    const auto count = [this](layout::BoxKind kind) {
        return std::ranges::count(diagram_->boxes, kind, &layout::Box::kind);
    };
    const double leastZoom = 3 * count(layout::BoxKind::Group) > count(layout::BoxKind::Node) ? 0.33 : 0.8;
    Camera camera{bounds.center(), fittingZoom() >= leastZoom ? std::min(1.0, fittingZoom()) : 1};
    if (bounds.height() * camera.zoom > height() - 2 * margin + 1 || bounds.width() * camera.zoom > width()) {
        // The first input is where a reader starts.
        const std::vector<ValueId> inputs = diagram_->graph->requiredInputs();
        layout::BoxId first = inputs.empty() ? layout::noBox : diagram_->boxOfValue[inputs.front()];
        if (first == layout::noBox || diagram_->boxes[first].rect.y > 3.0 * height()) {
            first = diagram_->bands.front().boxes.front();
        }
        const layout::Rect& start = diagram_->boxes[first].rect;
        camera.center = {bounds.width() > width() ? start.center().x : bounds.center().x(),
                         (start.y < height() / 2.0 ? 0 : start.y) + height() / 2.0 - margin};
    }
    setCamera(camera);
    isAtStart_ = true;
}

void GraphCanvas::zoomAround(QPointF position, double factor) {
    const double smallest = std::min({0.25, fittingZoom(), camera_.zoom});
    const double zoom = std::clamp(camera_.zoom * factor, smallest, largestZoom);
    scrollTo({toDiagram(position) - (position - QRectF(rect()).center()) / zoom, zoom});
}

void GraphCanvas::zoomBy(double factor) {
    zoomAround(QRectF(rect()).center(), factor);
}

void GraphCanvas::zoomToFit() {
    if (diagram_) {
        scrollTo({toQt(diagram_->bounds.center()), std::min(1.5, fittingZoom())});
        isFitted_ = true;
    }
}

bool GraphCanvas::showsWhole() const {
    return isFitted_ || camera_.zoom < std::min(smallestReadableZoom, fittingZoom() / 2);
}

void GraphCanvas::ensureVisible(const QRectF& area) {
    const QRectF view = visibleArea();
    const QRectF whole = diagram_ ? toQt(diagram_->bounds) : QRectF();
    const double inset = std::min(70.0, height() / 8.0) / camera_.zoom;
    Camera camera = camera_;
    if (std::max(area.left() - inset, whole.left()) < view.left() ||
        std::min(area.right() + inset / 3, whole.right()) > view.right()) {
        camera.center.setX(area.center().x());
    }
    if (std::max(area.top() - inset, whole.top()) < view.top() ||
        std::min(area.bottom() + inset, whole.bottom()) > view.bottom()) {
        camera.center.setY(area.center().y());
    }
    if (camera.center != camera_.center) {
        setCamera(camera);
    }
}

QRectF GraphCanvas::visibleArea() const {
    return {toDiagram({0, 0}), QSizeF(size()) / camera_.zoom};
}

QPointF GraphCanvas::toDiagram(QPointF position) const {
    return camera_.center + (position - QRectF(rect()).center()) / camera_.zoom;
}

QPointF GraphCanvas::toWidget(QPointF point) const {
    return (point - camera_.center) * camera_.zoom + QRectF(rect()).center();
}

Hit GraphCanvas::hitAt(QPointF position) const {
    if (!diagram_) {
        return {};
    }
    Hit hit = hitTest(*diagram_, toDiagram(position), std::min(5 / camera_.zoom, 20.0));
    // The parts of a box are too small to aim at from afar.
    if (camera_.zoom < 0.45 && hit.box != layout::noBox && hit.kind != Hit::Kind::Stub) {
        hit = {.kind = Hit::Kind::Box, .box = hit.box, .value = diagram_->boxes[hit.box].value};
    }
    return hit;
}

void GraphCanvas::hover(const Hit& hit) {
    const bool isButton = hit.kind != Hit::Kind::Nothing && hit.kind != Hit::Kind::Box && hit.kind != Hit::Kind::Value;
    setCursor(isButton ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (hit.box != highlight_.hoveredBox || hit.value != highlight_.hoveredValue) {
        highlight_.hoveredBox = hit.box;
        highlight_.hoveredValue = hit.value;
        update();
    }
}

bool GraphCanvas::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip && diagram_) {
        const auto* help = static_cast<QHelpEvent*>(event);
        QToolTip::showText(help->globalPos(), toolTipFor(*diagram_, facts_, hitAt(help->pos())), this,
                           QRect(help->pos() - QPoint(8, 8), QSize(16, 16)));
        return true;
    }
    if (event->type() == QEvent::NativeGesture) {
        const auto* gesture = static_cast<QNativeGestureEvent*>(event);
        if (gesture->gestureType() == Qt::ZoomNativeGesture) {
            zoomAround(gesture->position(), 1 + gesture->value());
            return true;
        }
    }
    if (event->type() == QEvent::Leave) {
        hover({});
    }
    return QWidget::event(event);
}

void GraphCanvas::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const ThemeColors& colors = Theme::colors();
    painter.fillRect(rect(), colors.canvas);
    if (!diagram_ || diagram_->boxes.empty()) {
        painter.setPen(colors.mutedText);
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                         diagram_ ? tr("This graph is empty") : placeholder_);
        return;
    }
    // A whole number of pixels and a half puts thin lines on pixels, and keeps them from shimmering in a pan.
    painter.translate(QPointF(std::round(toWidget({}).x()) + 0.5, std::round(toWidget({}).y()) + 0.5));
    painter.scale(camera_.zoom, camera_.zoom);
    paintDiagram(painter, {*diagram_, marks_, facts_, colors, highlight_}, visibleArea(), camera_.zoom);
    if (camera_.zoom < smallestReadableZoom) {
        const QTransform toView = painter.transform();
        painter.resetTransform();
        paintScopeNames(painter, placeScopeNames(*diagram_, toView, rect(), QFontMetricsF(font())));
    }
}

void GraphCanvas::resizeEvent(QResizeEvent* /*event*/) {
    if (isAtStart_) {
        showStart();
    }
    emit viewChanged();
}

void GraphCanvas::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton || event->button() == Qt::MiddleButton) {
        pressedAt_ = event->position();
        centerAtPress_ = camera_.center;
    } else if (event->button() == Qt::BackButton || event->button() == Qt::ForwardButton) {
        emit keyPressed(event->button() == Qt::BackButton ? Qt::Key_Back : Qt::Key_Forward);
    }
}

void GraphCanvas::mouseMoveEvent(QMouseEvent* event) {
    if (!pressedAt_) {
        hover(hitAt(event->position()));
        return;
    }
    const QPointF moved = event->position() - *pressedAt_;
    isDragging_ = isDragging_ || moved.manhattanLength() >= QApplication::startDragDistance();
    if (isDragging_) {
        setCursor(Qt::ClosedHandCursor);
        scrollTo({centerAtPress_ - moved / camera_.zoom, camera_.zoom});
    }
}

void GraphCanvas::mouseReleaseEvent(QMouseEvent* event) {
    const bool isClick = pressedAt_ && !isDragging_ && event->button() == Qt::LeftButton;
    pressedAt_.reset();
    isDragging_ = false;
    unsetCursor();
    if (isClick && diagram_) {
        lastClick_ = hitAt(event->position());
        emit clicked(Hit(lastClick_));
    }
}

void GraphCanvas::mouseDoubleClickEvent(QMouseEvent* event) {
    // After a click that changes the view, the second would land on whatever has moved under the pointer.
    const Hit::Kind first = std::exchange(lastClick_, {}).kind;
    if (event->button() == Qt::LeftButton && diagram_ && first != Hit::Kind::ScopeToggle && first != Hit::Kind::Body &&
        first != Hit::Kind::Stub) {
        emit doubleClicked(hitAt(event->position()));
    }
}

void GraphCanvas::contextMenuEvent(QContextMenuEvent* event) {
    if (!diagram_) {
        return;
    }
    if (event->reason() == QContextMenuEvent::Keyboard && highlight_.box != layout::noBox) {
        const QPointF position = toWidget(toQt(diagram_->boxes[highlight_.box].rect.center()));
        emit menuRequested({.kind = Hit::Kind::Box, .box = highlight_.box}, mapToGlobal(position.toPoint()));
    } else {
        emit menuRequested(hitAt(event->pos()), event->globalPos());
    }
}

void GraphCanvas::wheelEvent(QWheelEvent* event) {
    if (event->modifiers().testFlag(Qt::ControlModifier)) {
        zoomAround(event->position(), std::pow(1.2, event->angleDelta().y() / 120.0));
        return;
    }
    QPointF moved = event->pixelDelta().isNull() ? QPointF(event->angleDelta()) * 0.8 : QPointF(event->pixelDelta());
    if (event->modifiers().testFlag(Qt::ShiftModifier) && moved.x() == 0) {
        moved = moved.transposed();
    }
    scrollTo({camera_.center - moved / camera_.zoom, camera_.zoom});
}

void GraphCanvas::keyPressEvent(QKeyEvent* event) {
    const QPointF page(0, 0.85 * height() / camera_.zoom);
    switch (event->key()) {
        case Qt::Key_PageUp:
            return scrollTo({camera_.center - page, camera_.zoom});
        case Qt::Key_PageDown:
            return scrollTo({camera_.center + page, camera_.zoom});
        case Qt::Key_Home:
            showStart();
            return emit scrolledByUser();
        case Qt::Key_End:
            if (diagram_ && !diagram_->bands.empty()) {
                const layout::Rect& last = diagram_->boxes[diagram_->bands.back().boxes.back()].rect;
                scrollTo({QPointF(last.center().x, diagram_->bounds.height) - page / 2, camera_.zoom});
            }
            return;
        case Qt::Key_Plus:
        case Qt::Key_Equal:
            return zoomBy(1.25);
        case Qt::Key_Minus:
            return zoomBy(0.8);
        case Qt::Key_Enter:
            return emit keyPressed(Qt::Key_Return);
        case Qt::Key_Up:
        case Qt::Key_Down:
        case Qt::Key_Left:
        case Qt::Key_Right:
        case Qt::Key_Return:
        case Qt::Key_Backspace:
        case Qt::Key_Escape:
            return emit keyPressed(event->key());
        default:
            QWidget::keyPressEvent(event);
    }
}

}  // namespace graphstep

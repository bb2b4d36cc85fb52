#include "viewers/tensor/tensor_picture.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "viewers/widgets.h"
#include "viewers/work_queue.h"

namespace graphstep {
namespace {

constexpr int margin = 6;

}  // namespace

TensorPicture::TensorPicture(WorkQueue& queue, QWidget* parent) : QWidget(parent), queue_(queue) {
    setMouseTracking(true);
    setCursor(Qt::CrossCursor);
    setMinimumHeight(80);
    setToolTip("Scroll to zoom, drag to pan, double-click to see the element among the values");
}

void TensorPicture::setSource(PictureSource source) {
    if (source.width() != source_.width() || source.height() != source_.height()) {
        zoom_ = 1;
        image_ = {};
    }
    source_ = std::move(source);
    redraw();
}

void TensorPicture::moveView(double zoom, QPointF centre) {
    zoom_ = zoom;
    centre_ = centre;
    redraw();
}

QRectF TensorPicture::area() const {
    return QRectF(rect()).adjusted(margin, margin, -margin, -fontMetrics().height() - 2 * margin);
}

QSizeF TensorPicture::cellSize() const {
    const double across = std::max(1.0, area().width()) / double(std::max<std::int64_t>(1, source_.width()));
    const double down = std::max(1.0, area().height()) / double(std::max<std::int64_t>(1, source_.height()));
    const double square = std::min(across, down) * zoom_;
    // Cells are square, unless that would leave a long, thin canvas as a hairline.
    return {std::max(square, across / 5), std::max(square, down / 5)};
}

QPointF TensorPicture::toCells(QPointF pixel) const {
    const QPointF offset = pixel - area().center();
    return centre_ + QPointF(offset.x() / cellSize().width(), offset.y() / cellSize().height());
}

std::optional<std::int64_t> TensorPicture::elementAt(QPointF pixel) const {
    const QPointF cell = toCells(pixel);
    return source_.elementAt(std::int64_t(std::floor(cell.x())), std::int64_t(std::floor(cell.y())));
}

void TensorPicture::redraw() {
    update();
    if (source_.width() <= 0 || source_.height() <= 0 || area().isEmpty()) {
        queue_.discard("picture");
        return;
    }
    const auto keepInside = [](double centre, double extent, double visible) {
        return visible >= extent ? extent / 2 : std::clamp(centre, visible / 2, extent - visible / 2);
    };
    centre_ = {keepInside(centre_.x(), double(source_.width()), area().width() / cellSize().width()),
               keepInside(centre_.y(), double(source_.height()), area().height() / cellSize().height())};
    const QPointF first = toCells(area().topLeft());
    const QPointF last = toCells(area().bottomRight());
    const CellRange cells{std::int64_t(std::max(0.0, first.y())), std::int64_t(std::max(0.0, first.x())),
                          std::min(source_.height() - 1, std::int64_t(last.y())),
                          std::min(source_.width() - 1, std::int64_t(last.x()))};
    const auto across = std::int64_t(std::ceil(1 / (cellSize().width() * devicePixelRatio())));
    const auto down = std::int64_t(std::ceil(1 / (cellSize().height() * devicePixelRatio())));
    queue_.post("picture", [this, source = source_, cells, across, down] {
        return [this, cells, across, down, image = source.render(cells, across, down)] {
            image_ = image;
            imageCells_ = QRectF(double(cells.left), double(cells.top), double(image.width() * across),
                                 double(image.height() * down));
            update();
        };
    });
}

void TensorPicture::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colors().surface);
    paintColourBar(painter);
    painter.setClipRect(area());
    const QSizeF cell = cellSize();
    const QPointF corner = imageCells_.topLeft() - centre_;
    painter.drawImage(QRectF(area().center() + QPointF(corner.x() * cell.width(), corner.y() * cell.height()),
                             QSizeF(imageCells_.width() * cell.width(), imageCells_.height() * cell.height())),
                      image_);
}

void TensorPicture::paintColourBar(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const int line = fontMetrics().height();
    const int top = height() - line - margin;
    int x = margin;
    const auto label = [&](const QString& content) {
        painter.setPen(colors.text);
        painter.drawText(x, top + fontMetrics().ascent(), content);
        x += fontMetrics().horizontalAdvance(content) + margin;
    };
    const auto swatch = [&](const QBrush& brush, int length) {
        painter.setPen(colors.border);
        painter.setBrush(brush);
        painter.drawRect(x, top + 2, length, line - 4);
        x += length + margin;
    };
    QLinearGradient ramp(0, 0, 1, 0);
    ramp.setCoordinateMode(QGradient::ObjectMode);
    for (int stop = 0; stop <= 4; ++stop) {
        const int grey = stop * 255 / 4;
        ramp.setColorAt(stop / 4.0,
                        source_.kind() == PictureKind::Rgb ? qRgb(grey, grey, grey) : source_.scale(stop / 4.0));
    }
    const QString low = shortNumber(source_.range().low);
    const QString high = shortNumber(source_.range().high);
    label(low);
    swatch(ramp,
           std::max(20, width() - fontMetrics().horizontalAdvance(low + high + "NaNInf") - 2 * line - 9 * margin));
    label(high);
    x += margin;
    swatch(colors.nan, line - 4);
    label("NaN");
    swatch(colors.warning, line - 4);
    label("Inf");
}

void TensorPicture::resizeEvent(QResizeEvent*) {
    redraw();
}

void TensorPicture::wheelEvent(QWheelEvent* event) {
    const QPointF before = toCells(event->position());
    const double closest = std::max(1.0, double(std::max(source_.width(), source_.height())) / 3);
    zoom_ = std::clamp(zoom_ * std::pow(1.3, event->angleDelta().y() / 120.0), 1.0, closest);
    centre_ += before - toCells(event->position());
    redraw();
    emit viewMoved(zoom_, centre_);
}

void TensorPicture::mousePressEvent(QMouseEvent* event) {
    dragFrom_ = event->position();
}

void TensorPicture::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons() != Qt::NoButton) {
        centre_ += toCells(dragFrom_) - toCells(event->position());
        dragFrom_ = event->position();
        redraw();
        emit viewMoved(zoom_, centre_);
    } else if (const auto element = elementAt(event->position())) {
        emit elementHovered(*element);
    }
}

void TensorPicture::mouseDoubleClickEvent(QMouseEvent* event) {
    if (const auto element = elementAt(event->position())) {
        emit elementActivated(*element);
    }
}

}  // namespace graphstep

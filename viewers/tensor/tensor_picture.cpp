#include "viewers/tensor/tensor_picture.h"

#include <QMouseEvent>
#include <QPainter>
#include <algorithm>
#include <cmath>

#include "viewers/tensor/axis_ticks.h"
#include "viewers/widgets.h"
#include "viewers/work_queue.h"

namespace graphstep {
namespace {

constexpr int margin = 6;

double aspectOf(const QRectF& area) {
    return std::max(1.0, area.width()) / std::max(1.0, area.height());
}

QFont smaller(QFont font) {
    font.setPointSizeF(font.pointSizeF() * 0.85);
    return font;
}

}  // namespace

TensorPicture::TensorPicture(WorkQueue& queue, QWidget* parent) : QWidget(parent), queue_(queue) {
    setMouseTracking(true);
    setCursor(Qt::CrossCursor);
    setMinimumHeight(80);
    setToolTip("Scroll to zoom, drag to pan, double-click to see the element among the values");
}

void TensorPicture::setSource(PictureSource source) {
    const QRectF before(0, 0, double(source_.width()), double(source_.height()));
    source_ = std::move(source);
    source_.arrangeTiles(aspectOf(area()));
    if (before != QRectF(0, 0, double(source_.width()), double(source_.height()))) {
        zoom_ = 1;
        image_ = {};
    }
    redraw();
}

void TensorPicture::moveView(double zoom, QPointF centre) {
    zoom_ = zoom;
    centre_ = centre;
    redraw();
}

QRectF TensorPicture::area() const {
    const QFontMetrics ticks(smaller(font()));
    const bool hasTicks = source_.kind() != PictureKind::Tiles;
    return QRectF(rect()).adjusted(
        hasTicks ? margin + 2 + ticks.horizontalAdvance(QString::number(source_.height())) : margin,
        hasTicks ? ticks.height() + 2 : margin, -margin, -fontMetrics().height() - margin - 4);
}

QSizeF TensorPicture::cellSize() const {
    const double across = std::max(1.0, area().width()) / double(std::max<std::int64_t>(1, source_.width()));
    const double down = std::max(1.0, area().height()) / double(std::max<std::int64_t>(1, source_.height()));
    if (const QImage& backdrop = source_.backdrop(); !backdrop.isNull()) {
        const QSizeF fitted =
            QSizeF(backdrop.size()).scaled(area().size().expandedTo({1, 1}), Qt::KeepAspectRatio) * zoom_;
        return {fitted.width() / double(source_.width()), fitted.height() / double(source_.height())};
    }
    if (source_.kind() == PictureKind::Heatmap && !source_.colourScale().hasSquareCells) {
        return {across * zoom_, down * zoom_};
    }
    const double square = std::min(across, down) * zoom_;
    // Cells are square, unless that would leave a long, thin canvas as a hairline.
    return {std::max(square, across / 5), std::max(square, down / 5)};
}

QPointF TensorPicture::toCells(QPointF pixel) const {
    const QPointF offset = pixel - area().center();
    return centre_ + QPointF(offset.x() / cellSize().width(), offset.y() / cellSize().height());
}

QRectF TensorPicture::toPixels(const QRectF& cells) const {
    const QSizeF cell = cellSize();
    const QPointF corner = cells.topLeft() - centre_;
    return {area().center() + QPointF(corner.x() * cell.width(), corner.y() * cell.height()),
            QSizeF(cells.width() * cell.width(), cells.height() * cell.height())};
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
    queue_.post("picture", [this, source = source_, cells, across, down]() mutable {
        source.findPlaneRanges();
        return [this, source, cells, across, down, image = source.render(cells, across, down)] {
            source_ = source;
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
    if (image_.isNull()) {
        return;
    }
    painter.setFont(smaller(font()));
    if (source_.kind() != PictureKind::Tiles) {
        paintTicks(painter);
    }
    painter.setClipRect(area());
    if (!source_.backdrop().isNull()) {
        painter.setRenderHint(QPainter::SmoothPixmapTransform);
        painter.drawImage(toPixels(source_.tileRect(0)), source_.backdrop());
        painter.setRenderHint(QPainter::SmoothPixmapTransform, false);
    }
    painter.drawImage(toPixels(imageCells_), image_);
    if (source_.kind() == PictureKind::Tiles) {
        paintTileNumbers(painter);
    }
}

void TensorPicture::paintTicks(QPainter& painter) const {
    const QRectF shown = toPixels(source_.tileRect(0)) & area();
    const QPointF first = toCells(shown.topLeft()) - QPointF(0.5, 0.5);
    const QPointF last = toCells(shown.bottomRight()) - QPointF(0.5, 0.5);
    const QFontMetrics metrics = painter.fontMetrics();
    const double widest = metrics.horizontalAdvance(QString::number(source_.width())) + 14;
    painter.setPen(Theme::colors().mutedText);
    for (const double column : roundNumbersIn({first.x(), last.x()}, shown.width() / widest, 1)) {
        const double x = toPixels({column, 0, 1, 1}).center().x();
        painter.drawLine(QPointF(x, shown.top() - 2), QPointF(x, shown.top()));
        painter.drawText(QRectF(x - 50, shown.top() - 42, 100, 40), Qt::AlignHCenter | Qt::AlignBottom,
                         QString::number(qint64(column)));
    }
    for (const double row : roundNumbersIn({first.y(), last.y()}, shown.height() / (metrics.height() + 3), 1)) {
        const double y = toPixels({0, row, 1, 1}).center().y();
        painter.drawLine(QPointF(shown.left() - 2, y), QPointF(shown.left(), y));
        painter.drawText(QRectF(0, y - 20, shown.left() - 4, 40), Qt::AlignRight | Qt::AlignVCenter,
                         QString::number(qint64(row)));
    }
}

void TensorPicture::paintTileNumbers(QPainter& painter) const {
    const QFontMetrics metrics = painter.fontMetrics();
    const QSizeF room(metrics.horizontalAdvance(QString::number(source_.tiles() - 1)) + 4, metrics.height() - 2);
    // Small tiles are numbered only now and then, so that the numbers do not hide them.
    const QSizeF tile = toPixels(source_.tileRect(0)).size();
    const auto everyAcross = std::int64_t(std::ceil(1.7 * room.width() / tile.width()));
    const auto everyDown = std::int64_t(std::ceil(1.7 * room.height() / tile.height()));
    const std::int64_t across = source_.tilesAcross();
    painter.setPen(Qt::white);
    for (std::int64_t first = 0; first < source_.tiles(); first += across * everyDown) {
        for (std::int64_t index = first; index < std::min(source_.tiles(), first + across); index += everyAcross) {
            const QString number = QString::number(index);
            const QRectF tag(toPixels(source_.tileRect(index)).topLeft(),
                             QSizeF(metrics.horizontalAdvance(number) + 4, room.height()));
            if (tag.intersects(area())) {
                painter.fillRect(tag, QColor(0, 0, 0, 130));
                painter.drawText(tag, Qt::AlignCenter, number);
            }
        }
    }
}

void TensorPicture::paintColourBar(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const int line = fontMetrics().height();
    const int top = height() - line - margin / 2;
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
    if (source_.showsClasses()) {
        label("A colour for each class; 0 has none");
        return;
    }
    QLinearGradient ramp(0, 0, 1, 0);
    ramp.setCoordinateMode(QGradient::ObjectMode);
    for (int stop = 0; stop <= 4; ++stop) {
        const int grey = stop * 255 / 4;
        ramp.setColorAt(stop / 4.0,
                        source_.kind() == PictureKind::Rgb ? qRgb(grey, grey, grey) : source_.scale(stop / 4.0));
    }
    const QString low = source_.hasOwnRanges() ? "each tile's min" : shortNumber(source_.range().low);
    const QString high = (source_.hasOwnRanges() ? "max" : shortNumber(source_.range().high)) +
                         (source_.colourScale().isLogarithmic ? " (log)" : "");
    const int room = width() - fontMetrics().horizontalAdvance(low + high) - 4 * margin;
    const int keys = fontMetrics().horizontalAdvance("NaNInf") + 2 * line + 5 * margin;
    const bool hasKeys = room - keys >= 40;
    label(low);
    swatch(ramp, std::max(20, room - (hasKeys ? keys : 0)));
    label(high);
    if (!hasKeys) {
        return;
    }
    x += margin;
    swatch(colors.nan, line - 4);
    label("NaN");
    swatch(colors.warning, line - 4);
    label("Inf");
}

void TensorPicture::resizeEvent(QResizeEvent*) {
    setSource(source_);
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

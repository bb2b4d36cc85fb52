#pragma once

#include <QWidget>

#include "viewers/tensor/picture_source.h"

namespace graphstep {

class WorkQueue;

/// A heatmap, tiles or a colour picture, with zoom and a colour bar. What is in view is drawn on `queue`.
class TensorPicture : public QWidget {
    Q_OBJECT

public:
    explicit TensorPicture(WorkQueue& queue, QWidget* parent = nullptr);

    /// Keeps the zoom when the canvas has the same size as before.
    void setSource(PictureSource source);
    void moveView(double zoom, QPointF centre);
    [[nodiscard]] const PictureSource& source() const { return source_; }

signals:
    /// The user has zoomed or panned.
    void viewMoved(double zoom, QPointF centre);
    void elementHovered(std::int64_t index);
    void elementActivated(std::int64_t index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;
    /// Pixels for each cell.
    [[nodiscard]] QSizeF cellSize() const;
    [[nodiscard]] QPointF toCells(QPointF pixel) const;
    [[nodiscard]] std::optional<std::int64_t> elementAt(QPointF pixel) const;
    void redraw();
    [[nodiscard]] QRectF toPixels(const QRectF& cells) const;
    void paintTicks(QPainter& painter) const;
    void paintTileNumbers(QPainter& painter) const;
    void paintColourBar(QPainter& painter) const;

    WorkQueue& queue_;
    PictureSource source_;
    double zoom_ = 1;  ///< 1 fits the canvas to the widget.
    QPointF centre_;   ///< In cells.
    QPointF dragFrom_;
    QImage image_;
    QRectF imageCells_;
};

}  // namespace graphstep

#pragma once

#include <QWidget>

#include "viewers/graph/diagram_hits.h"
#include "viewers/graph/diagram_painter.h"

namespace graphstep {

struct Camera {
    QPointF center;  ///< The point of the diagram in the middle of the view.
    double zoom = 1;
};

/// Paints a diagram, pans and zooms over it, and reports what the user points at.
class GraphCanvas : public QWidget {
    Q_OBJECT

public:
    GraphCanvas(const GraphFacts& facts, QWidget* parent);

    /// Keeps the camera, and clears the highlight.
    void setDiagram(layout::DiagramPointer diagram, DiagramMarks marks);
    void setMarks(DiagramMarks marks);
    void setHighlight(Highlight highlight);
    /// Shown while there is nothing to draw.
    void setPlaceholder(const QString& message);
    [[nodiscard]] const layout::DiagramPointer& diagram() const { return diagram_; }
    [[nodiscard]] const DiagramMarks& marks() const { return marks_; }
    [[nodiscard]] const Highlight& highlight() const { return highlight_; }

    [[nodiscard]] Camera camera() const { return camera_; }
    void setCamera(Camera camera);
    /// Like setCamera(), but counts as the user's own scrolling.
    void scrollTo(Camera camera);
    /// The top of the diagram, at a size that can be read.
    void showStart();
    void zoomBy(double factor);
    void zoomToFit();
    /// Whether the camera is where zoomToFit() put it, or so far out that the diagram is smaller than that would make
    /// it.
    [[nodiscard]] bool showsWhole() const;
    /// Scrolls only if the rectangle is near an edge of the view or beyond it.
    void ensureVisible(const QRectF& area);
    [[nodiscard]] QRectF visibleArea() const;
    [[nodiscard]] QPointF toDiagram(QPointF position) const;
    [[nodiscard]] QPointF toWidget(QPointF point) const;

signals:
    void clicked(const graphstep::Hit& hit);
    void doubleClicked(const graphstep::Hit& hit);
    void menuRequested(const graphstep::Hit& hit, QPoint globalPosition);
    /// An arrow, Return, Backspace or Escape; or Back or Forward, from the mouse.
    void keyPressed(int key);
    void viewChanged();  ///< The camera or the highlight.
    void scrolledByUser();
    /// The diagram or its marks.
    void contentChanged();

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] Hit hitAt(QPointF position) const;
    [[nodiscard]] double fittingZoom() const;
    void zoomAround(QPointF position, double factor);
    void hover(const Hit& hit);

    const GraphFacts& facts_;
    layout::DiagramPointer diagram_;
    DiagramMarks marks_;
    Highlight highlight_;
    QString placeholder_;
    Camera camera_;
    bool isFitted_ = false;
    bool isAtStart_ = false;  ///< Until the camera moves, a resize shows the start again.
    std::optional<QPointF> pressedAt_;
    QPointF centerAtPress_;
    bool isDragging_ = false;
    Hit lastClick_;
};

}  // namespace graphstep

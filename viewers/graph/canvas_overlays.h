#pragma once

#include <QPixmap>
#include <QWidget>

namespace graphstep {

class GraphCanvas;

/// The whole diagram in a strip beside the canvas, not to scale, which also serves as its scroll bar.
class OverviewMap : public QWidget {
public:
    OverviewMap(GraphCanvas& canvas, QWidget* parent);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    [[nodiscard]] QTransform toMap() const;
    void paintBoxes();

    GraphCanvas& canvas_;
    QPixmap boxes_;  ///< Null when it is out of date.
};

/// Says what the canvas's colours mean, in its bottom left corner.
class Legend : public QWidget {
public:
    explicit Legend(GraphCanvas& canvas);

    /// The operators' colours need no legend, so it is shown for them only on request.
    void setShownForOperators(bool shown);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void refresh();

    GraphCanvas& canvas_;
    bool shownForOperators_ = false;
    QString title_;
    bool hasScale_ = false;
    QList<std::pair<QColor, QString>> entries_;
};

}  // namespace graphstep

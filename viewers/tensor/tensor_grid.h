#pragma once

#include <QAbstractScrollArea>
#include <optional>

#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

/// A slice's elements as text. It reads only the cells in view, so the tensor's size does not matter.
class TensorGrid : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit TensorGrid(QWidget* parent = nullptr);

    /// Keeps its place when the plane has the same size as before.
    void setSlice(TensorSlice slice, std::optional<Quantization> quantization);
    /// Floats are rounded to this many decimals, or with none, written exactly.
    void setDecimals(std::optional<int> decimals);
    /// Makes it the only selected cell and scrolls to it.
    void setCurrentCell(std::int64_t row, std::int64_t column);

    [[nodiscard]] std::int64_t currentElement() const { return slice_.flat(current_.row, current_.column); }
    [[nodiscard]] CellRange selectedCells() const;
    [[nodiscard]] QString cellText(std::int64_t row, std::int64_t column) const;

signals:
    void currentElementChanged(std::int64_t index);
    void elementActivated(std::int64_t index);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    struct Cell {
        std::int64_t row = 0;
        std::int64_t column = 0;
    };

    void measure();
    void updateScrollBars();
    void moveTo(Cell cell, bool extendSelection);
    void paintCell(QPainter& painter, const QRect& box, Cell cell) const;
    [[nodiscard]] Cell cellAt(QPoint point) const;
    /// How many whole rows and columns fit.
    [[nodiscard]] Cell page() const;

    TensorSlice slice_;
    std::optional<Quantization> quantization_;
    std::optional<int> decimals_;
    /// In letters, among the cells in view. Shorter ones are padded, so that points line up.
    qsizetype longestFraction_ = 0;
    Cell first_;
    Cell current_;
    Cell anchor_;
    QSize cellSize_{1, 1};
    int headerWidth_ = 0;
};

}  // namespace graphstep

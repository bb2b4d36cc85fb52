#pragma once

#include <QWidget>
#include <vector>

#include "viewers/diff/pair_index.h"

namespace graphstep {

/// The total error as a line and the local error as bars, on a logarithmic scale, for each pair in order of execution.
/// Sizes and masks that are equal are left out, since each would pull the line down to zero.
class ErrorPlot : public QWidget {
    Q_OBJECT

public:
    ErrorPlot();

    void setReport(ReportPointer report);
    void setCurrent(std::optional<std::size_t> pair);
    [[nodiscard]] const std::vector<std::size_t>& plottedPairs() const { return plotted_; }
    /// Where a pair is drawn along the widget, or else the next that is.
    [[nodiscard]] double xOf(std::size_t pair) const;

signals:
    void pairChosen(std::size_t pair);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] std::size_t count() const { return plotted_.size(); }
    [[nodiscard]] double xOfSlot(std::size_t slot) const;
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] double yOf(double error) const;
    /// Of the pairs that share a pixel, the one with the largest local error.
    [[nodiscard]] std::size_t pairAt(double x) const;
    void paintAxes(QPainter& painter) const;
    void paintErrors(QPainter& painter) const;

    ReportPointer report_;
    std::vector<std::size_t> plotted_;
    std::optional<std::size_t> current_;
    int lowest_ = -8;  ///< Powers of ten.
    int highest_ = 0;
};

}  // namespace graphstep

#pragma once

#include <QWidget>

#include "viewers/tensor/distribution.h"

class QCheckBox;

namespace graphstep {

/// The values of a tensor, or of A and B together, with a quantiser's range and steps.
class HistogramView : public QWidget {
public:
    explicit HistogramView(QWidget* parent = nullptr);

    void setDistribution(Distribution distribution);
    [[nodiscard]] const Distribution& distribution() const { return shown_; }

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;
    void paintBars(QPainter& painter) const;
    void paintSteps(QPainter& painter) const;

    Distribution shown_;
    QCheckBox* logarithmic_;
};

}  // namespace graphstep

#pragma once

#include <QWidget>

#include "viewers/tensor/tensor_analysis.h"

class QCheckBox;

namespace graphstep {

class HistogramView : public QWidget {
public:
    explicit HistogramView(QWidget* parent = nullptr);

    void setHistogram(Histogram histogram);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;

    Histogram histogram_;
    QCheckBox* logarithmic_;
};

}  // namespace graphstep

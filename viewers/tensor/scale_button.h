#pragma once

#include <QToolButton>

#include "viewers/tensor/colour_scale.h"

namespace graphstep {

/// A menu for a heatmap's range, its logarithm and the form of its cells.
class ScaleButton : public QToolButton {
    Q_OBJECT

public:
    ScaleButton();

    [[nodiscard]] const ColourScale& scale() const { return scale_; }

signals:
    void scaleChanged();

private:
    [[nodiscard]] QAction* makeRangeFields(QAction* chosen);

    ColourScale scale_;
};

}  // namespace graphstep

#pragma once

#include <QWidget>
#include <memory>
#include <optional>

#include "core/report/repair_report.h"

namespace graphstep {

/// What each choice of a repair gives, in the terms of its target, against how much it widens.
class RepairCurve : public QWidget {
    Q_OBJECT

public:
    RepairCurve();

    /// May be null.
    void setReport(std::shared_ptr<const RepairReport> report);
    /// Where a point of the report's curve is drawn.
    [[nodiscard]] QPointF placeOf(const RepairPoint& point) const;

signals:
    void pointChosen(const graphstep::RepairPoint& point);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] double figureOf(const RepairPoint& point) const;
    [[nodiscard]] double yOf(double figure) const;
    [[nodiscard]] const RepairPoint* pointNear(QPointF place) const;
    void paintAxes(QPainter& painter) const;
    void paintKey(QPainter& painter) const;
    void paintPoints(QPainter& painter) const;

    std::shared_ptr<const RepairReport> report_;
    bool showsAgreement_ = false;  ///< On a linear scale. Otherwise an error, on a logarithmic one.
    bool countsRegions_ = false;   ///< Where no choice widens a weight.
    double widest_ = 1;
    int lowestPower_ = -2;
};

}  // namespace graphstep

#pragma once

#include <QWidget>

#include "core/report/repair_report.h"

class QComboBox;
class QLineEdit;
class QSpinBox;

namespace graphstep {

/// A row of fields for a repair's target, and for how much it may widen.
class GoalFields : public QWidget {
    Q_OBJECT

public:
    GoalFields();

    void setGoal(const RepairGoal& goal);
    /// Fails if the number is not one that the target takes.
    [[nodiscard]] RepairGoal goal() const;
    /// Enters a point's figure as the target.
    void aimAt(const RepairPoint& point);

signals:
    void entered();

private:
    [[nodiscard]] RepairTarget::Kind kind() const;
    void setTarget(RepairTarget target);

    QComboBox* kind_;
    QLineEdit* least_;
    QSpinBox* mostWidened_;
};

}  // namespace graphstep

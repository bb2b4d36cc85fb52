#pragma once

#include <QDialog>

#include "app/gui/diff/comparer.h"

class QComboBox;
class QLineEdit;

namespace graphstep {

/// Chooses what the open model is compared with, a map, and what executes each side.
class CompareDialog : public QDialog {
public:
    CompareDialog(const CompareRequest& now, QWidget* parent);

    [[nodiscard]] QString counterpart() const;
    [[nodiscard]] QString map() const;
    [[nodiscard]] std::array<EngineKind, 2> engines() const;

private:
    QLineEdit* counterpart_;
    QLineEdit* map_;
    std::array<QComboBox*, 2> engines_{};
};

}  // namespace graphstep

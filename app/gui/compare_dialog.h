#pragma once

#include <QDialog>

#include "app/gui/comparer.h"

class QLineEdit;

namespace graphstep {

/// Chooses what the open model is compared with, and a map.
class CompareDialog : public QDialog {
public:
    CompareDialog(const CompareRequest& now, QWidget* parent);

    [[nodiscard]] QString counterpart() const;
    [[nodiscard]] QString map() const;

private:
    QLineEdit* counterpart_;
    QLineEdit* map_;
};

}  // namespace graphstep

#pragma once

#include <QObject>

class QAbstractItemModel;

namespace graphstep::testing {

/// While it lives, every item model of ours that reaches a view has a QAbstractItemModelTester, which fails whichever
/// test is running. A new model is therefore checked by the first test that shows it.
class ItemModelChecks : public QObject {
public:
    ItemModelChecks();

    [[nodiscard]] static bool isChecked(const QAbstractItemModel& model);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
};

}  // namespace graphstep::testing

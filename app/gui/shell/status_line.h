#pragma once

#include <QStatusBar>
#include <QTimer>

class QLabel;
class QProgressBar;
class QToolButton;

namespace graphstep {

class Debugger;

/// Where the run stands, whether its values are real, and the progress of long work with a way to cancel it.
class StatusLine : public QStatusBar {
    Q_OBJECT

public:
    explicit StatusLine(Debugger& debugger);

    /// For a page that tells its own state.
    void showOnlyWhileBusy(bool only);

private:
    void showRun();
    void showProgress();

    Debugger& debugger_;
    QLabel* state_;
    QToolButton* edited_;
    QToolButton* generated_;
    QProgressBar* progress_;
    QToolButton* cancel_;
    QTimer ticker_;
    bool onlyWhileBusy_ = false;
};

}  // namespace graphstep

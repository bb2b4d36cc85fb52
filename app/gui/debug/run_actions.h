#pragma once

#include <QAction>
#include <QTimer>

#include "app/gui/shell/page.h"

class QToolBar;

namespace graphstep {

class Debugger;

/// The commands of the Debug menu and the toolbar, enabled as the run allows. Those that move the run are wired
/// here; those that need a selection or a dialog are left to the page.
class RunActions : public QObject {
public:
    RunActions(Debugger& debugger, QWidget* page);

    [[nodiscard]] ActionGroups menuGroups() const;
    void fill(QToolBar* toolBar) const;
    void setNodeSelected(bool selected);

    QAction* inputs = nullptr;
    QAction* runToNode = nullptr;
    QAction* toggleBreakpoint = nullptr;
    QAction* breakOnNaN = nullptr;
    QAction* explain = nullptr;
    QAction* showCurrent = nullptr;
    QAction* exportTrace = nullptr;

private:
    void update();

    Debugger& debugger_;
    QAction* run_ = nullptr;
    QAction* pause_ = nullptr;
    QAction* restart_ = nullptr;
    QAction* undo_ = nullptr;
    QAction* back_ = nullptr;
    QAction* over_ = nullptr;
    QAction* into_ = nullptr;
    QAction* out_ = nullptr;
    bool nodeSelected_ = false;
    QTimer briefWork_;  ///< While it runs, the work may yet be a quick step that should not grey the toolbar.
    bool wasBusy_ = false;
};

}  // namespace graphstep

#include "app/gui/debug/run_actions.h"

#include <QToolBar>
#include <QToolButton>

#include "app/gui/debug/debugger.h"
#include "viewers/theme.h"

namespace graphstep {

RunActions::RunActions(Debugger& debugger, QWidget* page) : QObject(page), debugger_(debugger) {
    const auto make = [this](const char* name, const QIcon& icon, const QString& title, const char* keys,
                             const QString& purpose) {
        auto* action = new QAction(icon, title, this);
        action->setObjectName(name);
        action->setShortcut(QKeySequence(keys));
        action->setData(purpose + " (" + action->shortcut().toString(QKeySequence::NativeText) + ')');
        action->setToolTip(action->data().toString());
        return action;
    };
    const auto icon = [](const char* name) { return Theme::icon(name, &ThemeColors::accent); };
    inputs = make("inputs", Theme::icon("inputs"), "&Inputs…", "Ctrl+I", "Choose the model's inputs");
    run_ =
        make("run", Theme::icon("run", &ThemeColors::success), "&Run", "F5", "Run to the next breakpoint or the end");
    pause_ = make("pause", icon("pause"), "&Pause", "F6", "Pause the run");
    restart_ = make("restart", Theme::icon("restart"), "Re&start", "Ctrl+Shift+F5",
                    "Forget the run and its edits, and start again");
    undo_ = make("undoEdit", Theme::icon("undo"), "Undo Last &Value Edit", "Ctrl+Z", "Run again without the last edit");
    connect(undo_, &QAction::triggered, this, [this] { debugger_.undo(debugger_.edits().size() - 1); });
    back_ = make("stepBack", icon("step-back"), "Step &Back", "Shift+F10", "Undo the last node");
    over_ = make("stepOver", icon("step-over"), "Step &Over", "F10", "Run the next node");
    into_ = make("stepInto", icon("step-into"), "Step I&nto", "F11", "Run the next node, or enter its body");
    out_ = make("stepOut", icon("step-out"), "Step O&ut", "Shift+F11", "Run until this body's node has finished");
    runToNode =
        make("runToNode", icon("run-to"), "Run to Selected No&de", "Ctrl+F10", "Run until the selected node is next");
    toggleBreakpoint = make("toggleBreakpoint", Theme::icon("breakpoint", &ThemeColors::error), "&Toggle Breakpoint",
                            "F9", "Set or clear a breakpoint on the selected node");
    breakOnNaN = make("breakOnNaN", Theme::icon("break-nan", &ThemeColors::nan), "Stop at N&aN", "Ctrl+Shift+N",
                      "Stop after any node that makes a NaN");
    breakOnNaN->setCheckable(true);
    explain =
        make("explainNaN", {}, "&Explain NaN or Inf", "Ctrl+Shift+X", "Find where the tensor's NaN or infinity arose");
    showCurrent = make("showCurrent", {}, "Show &Current Node", "Ctrl+J", "Select the node that runs next");
    exportTrace =
        make("exportTrace", Theme::icon("save"), "&Export Trace…", "Ctrl+E", "Write the steps so far to a file");
    back_->setIconText("Back");
    over_->setIconText("Step");
    into_->setIconText("Into");
    out_->setIconText("Out");

    for (const auto& [action, motion] : {std::pair{run_, Motion::Continue},
                                         {back_, Motion::Back},
                                         {over_, Motion::Over},
                                         {into_, Motion::Into},
                                         {out_, Motion::Out}}) {
        connect(action, &QAction::triggered, this, [this, motion] { debugger_.advance(motion); });
    }
    connect(pause_, &QAction::triggered, &debugger, &Debugger::interrupt);
    connect(restart_, &QAction::triggered, &debugger, &Debugger::restart);

    briefWork_.setSingleShot(true);
    briefWork_.setInterval(200);
    connect(&briefWork_, &QTimer::timeout, this, &RunActions::update);
    connect(&debugger, &Debugger::busyChanged, this, [this] {
        if (debugger_.isBusy() && !wasBusy_) {
            briefWork_.start();
        }
        wasBusy_ = debugger_.isBusy();
        update();
    });
    connect(&debugger, &Debugger::modelChanged, this, &RunActions::update);
    connect(&debugger, &Debugger::snapshotChanged, this, &RunActions::update);
    connect(&debugger, &Debugger::breakpointsChanged, this, &RunActions::update);
    update();
}

void RunActions::setNodeSelected(bool selected) {
    nodeSelected_ = selected;
    update();
}

void RunActions::update() {
    const Snapshot* run = debugger_.snapshot().get();
    const bool working = debugger_.isBusy() && !briefWork_.isActive();
    const bool ready = debugger_.canStep() && !working;
    const bool ended = run != nullptr && (debugger_.isTrace() ? run->cursor == run->stepCount
                                                              : run->current() == nullptr && run->stack.size() == 1);
    for (QAction* action : {run_, over_, into_}) {
        action->setEnabled(ready && !ended);
    }
    runToNode->setEnabled(ready && nodeSelected_);
    out_->setEnabled(ready && !ended && run != nullptr && run->stack.size() > 1);
    back_->setEnabled(ready && run != nullptr && run->cursor > 0);
    pause_->setEnabled(working);
    undo_->setEnabled(ready && !debugger_.edits().empty());
    restart_->setEnabled(debugger_.canStep() && (run != nullptr || working));
    inputs->setEnabled(debugger_.canRun());
    breakOnNaN->setEnabled(debugger_.canRun());
    breakOnNaN->setChecked(
        std::ranges::count(debugger_.remembered().breakpoints, Breakpoint{.trigger = Breakpoint::Trigger::NaN}) > 0);
    toggleBreakpoint->setEnabled(debugger_.canRun() && (nodeSelected_ || (run != nullptr && !ended)));
    explain->setEnabled(ready && debugger_.canRun() && run != nullptr);
    showCurrent->setEnabled(run != nullptr && !ended);
    exportTrace->setEnabled(ready && debugger_.canRun() && run != nullptr && run->stepCount > 0);
    for (QAction* action : {inputs, toggleBreakpoint, breakOnNaN, explain, exportTrace}) {
        action->setToolTip(debugger_.isTrace() ? needsLiveRun : action->data().toString());
    }
}

ActionGroups RunActions::menuGroups() const {
    return {{inputs, undo_},
            {run_, pause_, restart_},
            {over_, into_, out_, back_, runToNode},
            {toggleBreakpoint, breakOnNaN},
            {explain, showCurrent}};
}

void RunActions::fill(QToolBar* toolBar) const {
    for (const QList<QAction*>& group : {QList{inputs},
                                         {run_, pause_, restart_},
                                         {back_, over_, into_, out_, runToNode},
                                         {toggleBreakpoint, breakOnNaN}}) {
        toolBar->addActions(group);
        toolBar->addSeparator();
    }
    for (QAction* action : {inputs, run_, back_, over_, into_, out_, breakOnNaN}) {
        qobject_cast<QToolButton*>(toolBar->widgetForAction(action))->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    }
}

}  // namespace graphstep

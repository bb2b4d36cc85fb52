#include "app/gui/shell/status_line.h"

#include <QLabel>
#include <QProgressBar>
#include <QToolButton>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/inputs_dialog.h"
#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

QString describeRun(const Debugger& debugger) {
    const Snapshot* run = debugger.snapshot().get();
    if (run == nullptr) {
        return !debugger.canRun()              ? ""
               : debugger.model()->hasErrors() ? "The model is invalid. F5 runs it as far as it goes."
                                               : "Ready. F10 steps, F5 runs.";
    }
    const QString next = run->current() != nullptr ? "Next: " + qs(run->current()->name) : "";
    const QString node = qs(run->stop.node);
    if (debugger.isTrace() && run->cursor == run->stepCount) {
        return "At the end of the trace, after " + qs(counted(run->stepCount, "step")) + ". Shift+F10 steps back.";
    }
    switch (run->stop.reason) {
        case StopReason::Start:
            return "At the start. " + next;
        case StopReason::Step:
            return debugger.lastNode().empty() ? next : "Ran " + qs(debugger.lastNode()) + ". " + next;
        case StopReason::Breakpoint:
            return (run->current() != nullptr && run->current()->name == run->stop.node ? "Stopped before "
                                                                                        : "Stopped after ") +
                   node + ", at " + qs(run->stop.message) + '.';
        case StopReason::NaN:
        case StopReason::Inf:
            return "Stopped after " + node + ". " + next;
        case StopReason::Paused:
            return "Paused. " + next;
        case StopReason::Error:
            return node + " failed. Its inputs can still be inspected.";
        case StopReason::Unsupported:
            return "Stopped before " + node + ", whose operator is not supported.";
        case StopReason::Finished:
            return "Finished after " + qs(counted(run->stepCount, "step")) + '.';
    }
    return {};
}

QToolButton* chip(const char* name, const QIcon& icon, const QString& title) {
    auto* button = new QToolButton;
    button->setObjectName(name);
    button->setIcon(icon);
    button->setText(title);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setAutoRaise(true);
    return button;
}

}  // namespace

StatusLine::StatusLine(Debugger& debugger)
    : debugger_(debugger),
      state_(plainLabel()),
      edited_(chip("edited", Theme::icon("edit", &ThemeColors::warning), "Edited values")),
      generated_(chip("generated", Theme::icon("warning", &ThemeColors::warning), {})),
      progress_(new QProgressBar),
      cancel_(chip("cancel", Theme::icon("dismiss"), "Cancel")) {
    setSizeGripEnabled(false);
    setMinimumHeight(cancel_->sizeHint().height() + 5);
    state_->setObjectName("runState");
    state_->setIndent(6);
    state_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    edited_->setToolTip(
        "This run holds values that you replaced or supplied. The Edits panel lists them, and Ctrl+Z undoes the last.");
    progress_->setFixedSize(180, 10);
    progress_->setTextVisible(false);
    addWidget(state_, 1);
    for (QWidget* widget : std::initializer_list<QWidget*>{progress_, cancel_, edited_, generated_}) {
        addPermanentWidget(widget);
    }
    connect(generated_, &QToolButton::clicked, this, [this] { askForInputs(debugger_, this); });
    connect(cancel_, &QToolButton::clicked, &debugger, &Debugger::interrupt);

    ticker_.setInterval(150);
    connect(&ticker_, &QTimer::timeout, this, &StatusLine::showProgress);
    connect(&debugger, &Debugger::busyChanged, this, [this] {
        if (!debugger_.isBusy()) {
            ticker_.stop();
            showRun();
        } else if (!ticker_.isActive()) {
            ticker_.start();
        }
    });
    connect(&debugger, &Debugger::modelChanged, this, &StatusLine::showRun);
    connect(&debugger, &Debugger::snapshotChanged, this, [this] {
        clearMessage();
        showRun();
    });
    showRun();
}

void StatusLine::showOnlyWhileBusy(bool only) {
    onlyWhileBusy_ = only;
    showRun();
}

void StatusLine::showRun() {
    if (parentWidget() != nullptr) {
        setHidden(onlyWhileBusy_);
    }
    generated_->setEnabled(debugger_.canRun());
    progress_->hide();
    cancel_->hide();
    state_->setText(describeRun(debugger_));
    edited_->setVisible(!debugger_.edits().empty());
    const SnapshotPointer& run = debugger_.snapshot();
    generated_->setVisible(run && !run->synthetic.empty());
    if (run && !run->synthetic.empty()) {
        const Graph& graph = run->model->graph;
        const std::int64_t inputs = std::ranges::count_if(graph.requiredInputs(), [&](ValueId id) {
            return std::ranges::count(run->synthetic, graph.value(id).name()) > 0;
        });
        const std::int64_t weights = std::ssize(run->synthetic) - inputs;
        generated_->setText(qs((inputs > 0 ? counted(inputs, "generated input") : "") +
                               (inputs > 0 && weights > 0 ? ", " : "") +
                               (weights > 0 ? counted(weights, "synthetic weight") : "")));
        generated_->setToolTip(
            plainToolTip("These values are made up. Click to choose files.\n" + qs(join(run->synthetic, ", "))));
    }
}

void StatusLine::showProgress() {
    const auto [title, fraction] = debugger_.progress();
    clearMessage();
    state_->setText(title + "…");
    progress_->setRange(0, fraction < 0 ? 0 : 1000);
    progress_->setValue(int(fraction * 1000));
    show();
    progress_->show();
    cancel_->setText(title == "Running" ? "Pause" : "Cancel");
    cancel_->show();
}

}  // namespace graphstep

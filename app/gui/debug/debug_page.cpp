#include "app/gui/debug/debug_page.h"

#include <QBoxLayout>
#include <QDockWidget>
#include <QFileInfo>
#include <QLayout>
#include <QMainWindow>
#include <QMenu>
#include <QScopedValueRollback>
#include <QToolBar>

#include "app/gui/debug/breakpoints_panel.h"
#include "app/gui/debug/debugger.h"
#include "app/gui/debug/export_trace_dialog.h"
#include "app/gui/debug/inputs_dialog.h"
#include "app/gui/debug/reproducer_menu.h"
#include "app/gui/debug/run_actions.h"
#include "app/gui/debug/run_lists.h"
#include "app/gui/debug/run_notices.h"
#include "app/gui/debug/tensor_panel.h"
#include "app/gui/debug/value_lookup.h"
#include "app/gui/debug/watches_panel.h"
#include "core/formats/document.h"
#include "core/graph/python_source.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/inspector.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// The value to show for a selection. Of a node that is the output, the one with a NaN if there is one, and while
/// the node is yet to run, its first input that is no weight.
GraphSelection valueToShow(const GraphSelection& target, const Snapshot* run) {
    if (!target.isNode()) {
        return target;
    }
    const Graph& graph = *target.graph;
    const Node& node = graph.nodes[target.node];
    const bool waiting =
        run != nullptr && run->current() == &node && run->stop.reason != StopReason::NaN && !node.inputs.empty();
    const auto interest = [&](ValueId id) {
        const ValueSummary* summary = run != nullptr && id != noValue ? run->summary(graph, id) : nullptr;
        const Statistics stats = summary != nullptr ? summary->stats.value_or(Statistics()) : Statistics();
        return id == noValue ? -1 : stats.nan > 0 ? 3 : stats.inf > 0 ? 2 : graph.value(id).weight ? 0 : 1;
    };
    const std::vector<ValueId>& candidates = waiting ? node.inputs : node.outputs;
    const auto best = std::ranges::max_element(candidates, {}, interest);
    return best == candidates.end() || *best == noValue ? GraphSelection() : GraphSelection::ofValue(&graph, *best);
}

}  // namespace

DebugPage::DebugPage(Debugger& debugger)
    : debugger_(debugger),
      frame_(new QMainWindow),
      resetLayout_(new QAction("&Reset Layout", this)),
      graph_(new GraphPanel),
      notices_(new RunNotices(debugger)),
      actions_(new RunActions(debugger, this)),
      inspector_(new Inspector),
      tensor_(new TensorPanel(debugger)),
      breakpoints_(new BreakpointsPanel(debugger)),
      watches_(new WatchesPanel(debugger)),
      reproducers_(new ReproducerMenu(debugger, *notices_)) {
    frame_->setWindowFlags(Qt::Widget);
    auto* whole = new QVBoxLayout(this);
    whole->setContentsMargins({});
    whole->addWidget(frame_);
    auto* centre = new QWidget;
    auto* column = new QVBoxLayout(centre);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    column->addWidget(notices_);
    column->addWidget(graph_, 1);
    frame_->setCentralWidget(centre);
    setFocusProxy(graph_);

    QToolBar* toolBar = frame_->addToolBar("Toolbar");
    toolBar->setObjectName("toolbar");
    toolBar->setMovable(false);
    toolBar->setIconSize({20, 20});
    toolBar->toggleViewAction()->setVisible(false);
    actions_->fill(toolBar);
    toolBar->addWidget(makeTimeline(debugger));
    makeDocks();
    rememberGraphOptions();
    connectActions();

    connect(&debugger, &Debugger::modelChanged, this, &DebugPage::showModel);
    connect(&debugger, &Debugger::snapshotChanged, this, &DebugPage::followRun);
    connect(&debugger, &Debugger::breakpointsChanged, this, [this] {
        std::set<std::string> nodes;
        for (const Breakpoint& breakpoint : debugger_.remembered().breakpoints) {
            if (breakpoint.enabled && !breakpoint.node.empty()) {
                nodes.insert(breakpoint.node);
                for (const Node* node : nodesStarting(*debugger_.model(), breakpoint.node)) {
                    nodes.insert(node->name);
                }
            }
        }
        graph_->setBreakpoints(nodes);
    });
    connect(graph_, &GraphPanel::selectionChanged, this, [this](const GraphSelection& target) {
        if (!selectingInGraph_) {
            inspect(target);
        }
    });
    connect(graph_, &GraphPanel::exportStarted, this, [this] { emit announced("Exporting the graph…"); });
    connect(graph_, &GraphPanel::exported, this,
            [this](const QString& path) { emit announced("Exported the graph to " + path); });
    connect(graph_, &GraphPanel::activated, this, [this] { reveal(tensor_); });
    connect(graph_, &GraphPanel::contextMenuOpening, this, &DebugPage::fillContextMenu);
    connect(graph_, &GraphPanel::breakpointToggled, this, [this](const QString& node) {
        if (!debugger_.isTrace()) {
            breakpoints_->toggleNode(node.toStdString());
        }
    });
    connect(inspector_, &Inspector::linkChosen, this, [this](const GraphSelection& target) {
        // The node stays in the inspector, so that its operands can be looked at one after another.
        target.isValue() ? tensor_->showValue(target) : select(target);
    });
    connect(inspector_, &Inspector::attributeTensorChosen, tensor_, &TensorPanel::showWeight);
    connect(tensor_, &TensorPanel::explainRequested, this, &DebugPage::explain);
    connect(tensor_, &TensorPanel::watchRequested, this, &DebugPage::watch);
    connect(watches_, &WatchesPanel::valueChosen, this, &DebugPage::select);
    connect(breakpoints_, &BreakpointsPanel::nodeChosen, this,
            [this](const QString& node) { graph_->selectNode(node.toStdString()); });
    connect(notices_, &RunNotices::problemsRequested, this, [this] { reveal(problems_->widget()); });
    connect(notices_, &RunNotices::inputsRequested, this, [this] { askForInputs(debugger_, this); });
    connect(notices_, &RunNotices::explainRequested, this, [this] {
        const Snapshot* run = debugger_.snapshot().get();
        explain(valueToShow(findNodeNamed(*run->model, run, run->stop.node), run));
    });
}

bool DebugPage::hasContent() const {
    return debugger_.model() && kindOf(*debugger_.model()) == DocumentKind::Graph;
}

QString DebugPage::title() const {
    return QFileInfo(debugger_.facts().path).fileName();
}

Page::Commands DebugPage::commands() const {
    QList<QAction*> toggles;
    for (const QDockWidget* dock : docks_) {
        toggles << dock->toggleViewAction();
    }
    return {.exports = {actions_->exportTrace, graph_->exportAction()},
            .views = graph_->viewActions(),
            .panels = {toggles, {resetLayout_}},
            .debug = actions_->menuGroups()};
}

NoticeBar& DebugPage::notices() const {
    return *notices_;
}

void DebugPage::rememberGraphOptions() {
    for (const char* name : {"graphFoldShapes", "graphShowNames", "graphShowAttributes", "graphOverview"}) {
        auto* option = graph_->findChild<QAction*>(name);
        const QString key = QString("view/") + name;
        if (const QVariant remembered = settings::value(key); remembered.isValid()) {
            option->setChecked(remembered.toBool());
        }
        connect(option, &QAction::triggered, this, [key](bool checked) { settings::setValue(key, checked); });
    }
}

void DebugPage::connectActions() {
    connect(resetLayout_, &QAction::triggered, this, &DebugPage::resetLayout);
    connect(actions_->inputs, &QAction::triggered, this, [this] { askForInputs(debugger_, this); });
    connect(actions_->exportTrace, &QAction::triggered, this, &DebugPage::askToExportTrace);
    connect(actions_->explain, &QAction::triggered, this, [this] { explain(tensor_->shownValue()); });
    connect(actions_->runToNode, &QAction::triggered, this,
            [this] { debugger_.runTo(selection_.graph->nodes[selection_.node]); });
    connect(actions_->breakOnNaN, &QAction::triggered, this,
            [this] { breakpoints_->toggle({.trigger = Breakpoint::Trigger::NaN}); });
    connect(actions_->toggleBreakpoint, &QAction::triggered, this, [this] {
        const Node* node =
            selection_.isNode() ? &selection_.graph->nodes[selection_.node] : debugger_.snapshot()->current();
        if (node != nullptr) {
            breakpoints_->toggleNode(node->name);
        }
    });
    connect(actions_->showCurrent, &QAction::triggered, this, [this] {
        if (const StackFrame& frame = debugger_.snapshot()->stack.back(); frame.node != nullptr) {
            select(selectionOf(*frame.graph, *frame.node));
        }
    });
}

QDockWidget* DebugPage::makeDock(const char* name, const QString& title, QWidget* content) {
    auto* dock = new QDockWidget(title, frame_);
    dock->setObjectName(QString(name) + "Dock");
    dock->setFeatures(QDockWidget::DockWidgetClosable | QDockWidget::DockWidgetMovable |
                      QDockWidget::DockWidgetFloatable);
    dock->setWidget(content);
    docks_ << dock;
    return dock;
}

void DebugPage::makeDocks() {
    const ChooseTarget choose = [this](const GraphSelection& target) { select(target); };
    frame_->setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    frame_->setDockOptions(QMainWindow::AllowNestedDocks | QMainWindow::AllowTabbedDocks);
    makeDock("inspector", "Inspector", inspector_);
    makeDock("tensor", "Tensor", tensor_);
    makeDock("outline", "Outline", graph_->outline());
    makeDock("callStack", "Call Stack", makeCallStack(debugger_, choose));
    makeDock("breakpoints", "Breakpoints", breakpoints_);
    makeDock("watches", "Watches", watches_);
    makeDock("nodes", "Nodes", graph_->nodeTable());
    problems_ = makeDock("problems", "Problems", makeProblems(debugger_, choose));
    resetLayout();
}

void DebugPage::resetLayout() {
    const QList<QDockWidget*> right = docks_.first(2);
    QDockWidget* outline = docks_[2];
    const QList<QDockWidget*> bottom = docks_.sliced(3);
    for (QDockWidget* dock : docks_) {
        dock->setFloating(false);
        frame_->removeDockWidget(dock);
    }
    frame_->addDockWidget(Qt::RightDockWidgetArea, right[0]);
    frame_->splitDockWidget(right[0], right[1], Qt::Vertical);
    frame_->addDockWidget(Qt::LeftDockWidgetArea, outline);
    frame_->addDockWidget(Qt::BottomDockWidgetArea, bottom[0]);
    for (QDockWidget* dock : bottom.sliced(1)) {
        frame_->tabifyDockWidget(bottom[0], dock);
    }
    for (QDockWidget* dock : docks_) {
        dock->setVisible(dock != outline);
    }
    bottom[0]->raise();
    frame_->resizeDocks({right[0], outline}, {std::max(470, width() * 3 / 8), 230}, Qt::Horizontal);
    frame_->resizeDocks(right, {height() * 2 / 5, height() * 3 / 5}, Qt::Vertical);
    frame_->resizeDocks({bottom[0]}, {150}, Qt::Vertical);
}

void DebugPage::showEvent(QShowEvent*) {
    // Docks take their sizes only once the page has its own.
    if (!std::exchange(laidOut_, true) && !frame_->restoreState(settings::value("docks").toByteArray())) {
        resetLayout();
    }
}

void DebugPage::saveLayout() const {
    if (laidOut_) {
        settings::setValue("docks", frame_->saveState());
    }
}

void DebugPage::reveal(QWidget* docked) {
    docked->parentWidget()->show();
    frame_->layout()->activate();  // Until then a new page has no tabs to switch.
    docked->parentWidget()->raise();
}

void DebugPage::showModel() {
    const QScopedValueRollback quiet(selectingInGraph_, true);
    inspector_->setModel(debugger_.model(), debugger_.facts().totals);
    setSelection({});
    graph_->setModel(hasContent() ? debugger_.model() : nullptr);
    breakpoints_->setEnabled(!debugger_.isTrace());
    breakpoints_->setToolTip(debugger_.isTrace() ? needsLiveRun : QString());
    const std::size_t problems = debugger_.facts().diagnostics.size();
    problems_->setWindowTitle(problems == 0 ? "Problems" : QString("Problems (%1)").arg(problems));
    if (debugger_.model() && debugger_.model()->hasErrors()) {
        QMetaObject::invokeMethod(this, [this] { reveal(problems_->widget()); }, Qt::QueuedConnection);
    }
}

void DebugPage::followRun(bool moved) {
    const Snapshot& run = *debugger_.snapshot();
    {
        const QScopedValueRollback quiet(selectingInGraph_, true);
        graph_->setSnapshot(debugger_.snapshot());
    }
    notices_->dismiss("explanation");
    const bool stepped = std::exchange(shownCursor_, run.cursor) != run.cursor;
    if (!moved) {
        inspector_->inspect(selection_, debugger_.snapshot());
        tensor_->refresh();
        return;
    }
    // A step is about the node that ran; a stop before a node is about that node.
    const StackFrame& frame = run.stack.back();
    const bool before =
        frame.node != nullptr && (!stepped || run.cursor == 0 || run.stop.reason == StopReason::Error ||
                                  run.stop.reason == StopReason::Unsupported ||
                                  (run.stop.reason == StopReason::Breakpoint && run.stop.node == frame.node->name));
    const GraphSelection subject =
        before ? selectionOf(*frame.graph, *frame.node) : findNodeNamed(*run.model, &run, debugger_.lastNode());
    setSelection(subject);
    selectInGraph(subject.graph == frame.graph ? subject : GraphSelection());
    if (frame.node != nullptr && run.stop.reason != StopReason::NaN && run.stop.reason != StopReason::Inf) {
        graph_->reveal(selectionOf(*frame.graph, *frame.node));
    }
    tensor_->isPinned() ? tensor_->refresh() : tensor_->showValue(valueToShow(subject, &run));
}

void DebugPage::setSelection(const GraphSelection& target) {
    selection_ = target;
    inspector_->inspect(target, debugger_.snapshot());
    keepsSelectionAlive_ = debugger_.snapshot();
    actions_->setNodeSelected(target.isNode());
}

void DebugPage::selectInGraph(const GraphSelection& target) {
    const QScopedValueRollback quiet(selectingInGraph_, true);
    graph_->select(target);
}

void DebugPage::inspect(const GraphSelection& target) {
    setSelection(target);
    if (target.isEmpty()) {
        return;
    }
    const GraphSelection value = valueToShow(target, debugger_.snapshot().get());
    if (value.isValue() && value.graph->value(value.value).producer == noNode) {
        const Weight::Pointer& weight = value.graph->value(value.value).weight;
        if (!weight || weight->availability() == Weight::Availability::Elided) {
            debugger_.start();  // An input has its value once the feeds are read.
        }
    }
    tensor_->showValue(value);
}

void DebugPage::select(const GraphSelection& target) {
    selectInGraph(target);
    inspect(target);
}

void DebugPage::fillContextMenu(QMenu* menu, const GraphSelection& target) {
    if (target.isEmpty() || !debugger_.canStep()) {
        return;
    }
    if (target.isNode()) {
        const Node* node = &target.graph->nodes[target.node];
        menu->addAction(actions_->runToNode->icon(), "Run to Here", this, [this, node] { debugger_.runTo(*node); });
    }
    if (target.isNode() && debugger_.canRun()) {
        const Node* node = &target.graph->nodes[target.node];
        menu->addAction(actions_->toggleBreakpoint->icon(), "Toggle Breakpoint", this,
                        [this, node] { breakpoints_->toggleNode(node->name); });
        menu->addAction("Conditional Breakpoint…", this, [this, node] {
            reveal(breakpoints_);
            breakpoints_->propose(qs(describe(Breakpoint{.node = node->name})) + " if absmax > ");
        });
        reproducers_->addTo(menu, target);
    }
    if (const GraphSelection value = valueToShow(target, debugger_.snapshot().get()); value.isValue()) {
        menu->addAction(Theme::icon("watch"), "Watch Tensor", this, [this, value] { watch(value); });
        menu->addAction("Explain NaN or Inf", this, [this, value] { explain(value); })
            ->setEnabled(actions_->explain->isEnabled());
    }
    menu->addSeparator();
}

void DebugPage::watch(const GraphSelection& value) {
    try {
        watches_->add(value.graph->value(value.value).name());
        reveal(watches_);
    } catch (const Error& error) {
        notices_->post("failure", {Severity::Error, sentence(error.what())});
    }
}

void DebugPage::explain(const GraphSelection& value) {
    if (!value.isValue()) {
        notices_->post("explanation", {Severity::Note, "First select a tensor that holds a NaN or an infinity."});
        return;
    }
    const ValueInfo* info = &value.graph->value(value.value);
    const auto present = [this, info](const std::optional<Explanation>& found) {
        if (!found) {
            notices_->post("explanation", {Severity::Note, qs(info->name()) + " holds no NaN and no infinity."});
            return;
        }
        const Snapshot* run = debugger_.snapshot().get();
        const GraphSelection node = findNodeNamed(*debugger_.model(), run, found->node);
        const ValueId made = node.isNode() ? node.graph->findValue(found->tensor) : noValue;
        const GraphSelection origin = made != noValue ? GraphSelection::ofValue(node.graph, made)
                                                      : findValueNamed(*debugger_.model(), run, found->tensor);
        select(node.isNode() ? node : origin);
        tensor_->showValue(origin, found->element);
        reveal(tensor_);
        notices_->dismiss("stop");
        notices_->post("explanation",
                       {Severity::Warning,
                        found->node.empty() ? sentence(found->message)
                                            : "The origin is the node " + qs(found->node) + ": " + qs(found->message)});
    };
    debugger_.explain(*info, present);
}

void DebugPage::askToExportTrace() {
    auto* dialog = new ExportTraceDialog(*debugger_.snapshot(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(&debugger_, &Debugger::modelChanged, dialog, &QDialog::reject);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        const auto write = [this, path = dialog->path(), options = dialog->options()](Session& session,
                                                                                      RunControl& control) {
            session.exportTrace(path.toStdString(), options, &control);
            return [this, path] { emit announced("Exported the trace to " + path); };
        };
        debugger_.perform("Exporting the trace", write);
    });
    dialog->open();
}

}  // namespace graphstep

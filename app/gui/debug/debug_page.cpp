#include "app/gui/debug/debug_page.h"

#include <QBoxLayout>
#include <QDockWidget>
#include <QFileInfo>
#include <QLayout>
#include <QMainWindow>
#include <QMenu>
#include <QScopedValueRollback>
#include <QToolBar>
#include <QTreeWidget>

#include "app/gui/debug/breakpoints_panel.h"
#include "app/gui/debug/debugger.h"
#include "app/gui/debug/dock_layout.h"
#include "app/gui/debug/export_trace_dialog.h"
#include "app/gui/debug/inputs_dialog.h"
#include "app/gui/debug/outputs_panel.h"
#include "app/gui/debug/reproducer_menu.h"
#include "app/gui/debug/run_actions.h"
#include "app/gui/debug/run_lists.h"
#include "app/gui/debug/run_notices.h"
#include "app/gui/debug/shape_forecast.h"
#include "app/gui/debug/tensor_panel.h"
#include "app/gui/debug/timeline_feed.h"
#include "app/gui/debug/value_lookup.h"
#include "app/gui/debug/watches_panel.h"
#include "core/formats/document.h"
#include "core/graph/python_source.h"
#include "viewers/graph/diagram_marks.h"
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
      docks_(new DockLayout(*frame_)),
      resetLayout_(new QAction("&Reset Layout", this)),
      weightsFile_(new QAction("&Weights File…", this)),
      graph_(new GraphPanel),
      notices_(new RunNotices(debugger)),
      actions_(new RunActions(debugger, this)),
      inspector_(new Inspector),
      tensor_(new TensorPanel(debugger)),
      breakpoints_(new BreakpointsPanel(debugger)),
      watches_(new WatchesPanel(debugger)),
      reproducers_(new ReproducerMenu(debugger, *notices_)),
      forecast_(new ShapeForecast(debugger, this)) {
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
    connect(&debugger, &Debugger::reached, this, &DebugPage::showCurrent);
    connect(&debugger, &Debugger::editsChanged, this, &DebugPage::showEdits);
    connect(forecast_, &ShapeForecast::changed, graph_, &GraphPanel::setKnownTypes);
    connect(forecast_, &ShapeForecast::changed, inspector_, &Inspector::setKnownTypes);
    connect(tensor_, &TensorPanel::labelsChanged, outputs_, &OutputsPanel::setLabels);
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
    connect(graph_, &GraphPanel::activated, this, [this] { docks_->reveal(tensor_); });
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
    connect(notices_, &RunNotices::problemsRequested, this, [this] { docks_->reveal(problems_->widget()); });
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
    return {.exports = {weightsFile_, actions_->exportTrace, graph_->exportAction()},
            .views = graph_->viewActions(),
            .panels = {docks_->toggles(), {resetLayout_}},
            .debug = actions_->menuGroups()};
}

bool DebugPage::isIdle() const {
    return forecast_->isIdle() && inspector_->isIdle() && tensor_->isIdle();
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
    connect(resetLayout_, &QAction::triggered, docks_, &DockLayout::reset);
    weightsFile_->setEnabled(false);
    connect(weightsFile_, &QAction::triggered, notices_, &RunNotices::askForWeights);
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
    connect(actions_->showCurrent, &QAction::triggered, this, &DebugPage::showCurrent);
}

void DebugPage::makeDocks() {
    using enum DockLayout::Place;
    const ChooseTarget choose = [this](const GraphSelection& target) { select(target); };
    callStack_ = makeCallStack(debugger_, choose);
    outputs_ = new OutputsPanel(debugger_, choose);
    edits_ = makeEdits(debugger_, choose);
    docks_->add("inspector", "Inspector", inspector_, Right);
    docks_->add("tensor", "Tensor", tensor_, Right);
    docks_->add("outline", "Outline", graph_->outline(), Left);
    docks_->add("callStack", "Call Stack", callStack_, Bottom);
    docks_->add("outputs", "Outputs", outputs_->list(), Bottom);
    docks_->add("breakpoints", "Breakpoints", breakpoints_, Bottom);
    docks_->add("watches", "Watches", watches_, Bottom);
    docks_->add("edits", "Edits", edits_, Bottom);
    docks_->add("nodes", "Nodes", graph_->nodeTable(), Bottom);
    problems_ = docks_->add("problems", "Problems", makeProblems(debugger_, choose), Bottom);
    docks_->reset();
}

void DebugPage::showEvent(QShowEvent*) {
    docks_->restore();
}

void DebugPage::saveLayout() const {
    docks_->save();
}

void DebugPage::showCurrent() {
    if (const StackFrame& frame = debugger_.snapshot()->stack.back(); frame.node != nullptr) {
        select(selectionOf(*frame.graph, *frame.node));
    }
}

void DebugPage::showEdits() {
    std::unordered_set<const ValueInfo*> values;
    for (const RunEdit& edit : debugger_.edits()) {
        const auto& [graph, node, value] = edit.subject;
        for (const ValueId id : node != noNode ? graph->nodes[node].outputs : std::vector{value}) {
            if (id != noValue) {
                values.insert(&graph->value(id));
            }
        }
    }
    graph_->setEdited(std::move(values));
    const std::size_t count = debugger_.edits().size();
    edits_->parentWidget()->setWindowTitle(count == 0 ? "Edits" : QString("Edits (%1)").arg(count));
    if (count > 0 && !DockLayout::isInFront(watches_)) {
        docks_->reveal(edits_);
    }
}

void DebugPage::showModel() {
    const QScopedValueRollback quiet(selectingInGraph_, true);
    inspector_->setModel(debugger_.model(), debugger_.facts().totals);
    setSelection({});
    graph_->setModel(hasContent() ? debugger_.model() : nullptr);
    const Model* model = debugger_.model().get();
    weightsFile_->setEnabled(hasContent() && !debugger_.isTrace() &&
                             (!model->companionFiles.empty() || !model->missingWeightsFile.empty()));
    breakpoints_->setEnabled(!debugger_.isTrace());
    breakpoints_->setToolTip(debugger_.isTrace() ? needsLiveRun : QString());
    const std::size_t problems = debugger_.facts().diagnostics.size();
    problems_->setWindowTitle(problems == 0 ? "Problems" : QString("Problems (%1)").arg(problems));
    if (debugger_.model() && debugger_.model()->hasErrors()) {
        QMetaObject::invokeMethod(this, [this] { docks_->reveal(problems_->widget()); }, Qt::QueuedConnection);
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
    // An empty call stack has less to say than the outputs, and the other way round inside a body.
    if (run.stop.reason == StopReason::Finished && DockLayout::isInFront(callStack_) && outputs_->list()->isVisible()) {
        docks_->reveal(outputs_->list());
    } else if (run.stack.size() > 1 && DockLayout::isInFront(outputs_->list()) && callStack_->isVisible()) {
        docks_->reveal(callStack_);
    }
    if (!moved) {
        if (stepped && !blamesNode(run.stop)) {
            graph_->reveal(selection_);
        }
        inspector_->inspect(selection_, debugger_.snapshot());
        tensor_->refresh();
        return;
    }
    // A step is about the node that ran; a stop before a node is about that node.
    const StackFrame& frame = run.stack.back();
    const bool before =
        frame.node != nullptr && (!stepped || debugger_.lastNode().empty() || run.stop.reason == StopReason::Error ||
                                  run.stop.reason == StopReason::Unsupported ||
                                  (run.stop.reason == StopReason::Breakpoint && run.stop.node == frame.node->name));
    const GraphSelection subject =
        before ? selectionOf(*frame.graph, *frame.node) : findNodeNamed(*run.model, &run, debugger_.lastNode());
    setSelection(subject);
    // At the start the graph stays as it is, so that choosing inputs does not leave the outline.
    const bool isAtStart = run.stop.reason == StopReason::Start;
    selectInGraph(subject.graph == frame.graph && !isAtStart ? subject : GraphSelection());
    if (!isAtStart && frame.node != nullptr && run.stop.reason != StopReason::NaN &&
        run.stop.reason != StopReason::Inf) {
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
            docks_->reveal(breakpoints_);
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
        docks_->reveal(watches_);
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
        docks_->reveal(tensor_);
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

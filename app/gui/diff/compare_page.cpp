#include "app/gui/diff/compare_page.h"

#include <QBoxLayout>
#include <QFileDialog>
#include <QFileInfo>
#include <QLabel>
#include <QMenu>
#include <QSplitter>
#include <QToolBar>
#include <algorithm>

#include "app/gui/debug/inputs_dialog.h"
#include "app/gui/diff/compare_dialog.h"
#include "app/gui/diff/comparer.h"
#include "app/gui/shell/settings.h"
#include "app/gui/shell/workspace.h"
#include "executors/ops/op_table.h"
#include "viewers/diff/difference_viewer.h"
#include "viewers/diff/error_plot.h"
#include "viewers/diff/linked_graphs.h"
#include "viewers/diff/pair_inspector.h"
#include "viewers/diff/report_tabs.h"
#include "viewers/diff/verdict_banner.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/notice_bar.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

/// The sizes are shares, which hold when the window is resized.
QSplitter* split(Qt::Orientation orientation, QWidget* first, int firstShare, QWidget* second, int secondShare) {
    auto* splitter = new QSplitter(orientation);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({100 * firstShare, 100 * secondShare});
    return splitter;
}

QString errorNote(const TensorPair& pair) {
    return qs(text("error {}{}{}", errorText(pair.total.relative),
                   pair.local ? ", local " + errorText(pair.local->relative) : "",
                   pair.note.empty() ? "" : "; B is " + pair.note));
}

}  // namespace

ComparePage::ComparePage(Workspace& workspace)
    : workspace_(workspace), comparer_(workspace.comparer()), notices_(new NoticeBar(this)) {
    connect(&comparer_, &Comparer::started, this, &ComparePage::begin);
}

bool ComparePage::hasContent() const {
    return comparer_.isOpen();
}

QString ComparePage::title() const {
    return QFileInfo(workspace_.debugger().facts().path).fileName() + " against " +
           QFileInfo(comparer_.request().b).fileName();
}

Page::Commands ComparePage::commands() const {
    return {.exports = {export_},
            .views = graphMenus_,
            .debug = {{inputs_, counterpart_, repair_}, {run_, step_, back_, restart_}, {close_}}};
}

void ComparePage::makeParts() {
    banner_ = new VerdictBanner;
    graphs_ = new LinkedGraphs;
    plot_ = new ErrorPlot;
    tabs_ = new ReportTabs;
    inspector_ = new PairInspector;
    tensors_ = new DifferenceViewer;
    position_ = plainLabel();
    QSplitter* findings = split(Qt::Vertical, plot_, 36, tabs_, 64);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(makeToolBar());
    column->addWidget(banner_);
    column->addWidget(notices_);
    column->addWidget(split(Qt::Vertical, split(Qt::Horizontal, graphs_, 61, findings, 39), 56,
                            split(Qt::Horizontal, inspector_, 36, tensors_, 64), 44),
                      1);
    setFocusProxy(&graphs_->graph(SideA));
    for (const Side side : bothSides) {
        auto* menu = new QMenu(side == SideA ? "Graph of &A" : "Graph of &B", this);
        menu->addActions(graphs_->graph(side).viewActions());
        menu->addAction(graphs_->graph(side).exportAction());
        graphMenus_ << menu->menuAction();
    }
    connectParts();

    ticker_.setInterval(150);
    connect(&ticker_, &QTimer::timeout, this, &ComparePage::showProgress);
    // The tensors of before must not pass for those asked for, but a quick answer should not flicker.
    slowVisit_.setSingleShot(true);
    slowVisit_.setInterval(250);
    connect(&slowVisit_, &QTimer::timeout, this, [this] { tensors_->setMessage("Loading…"); });
}

QToolBar* ComparePage::makeToolBar() {
    auto* bar = new QToolBar;
    bar->setIconSize({20, 20});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const auto add = [&](const QIcon& icon, const char* word, const QString& title, const char* keys,
                         const std::function<void()>& act) {
        auto* action = new QAction(icon, title, this);
        action->setIconText(word);
        action->setShortcuts(QKeySequence::listFromString(keys));
        action->setToolTip(QString(title).remove('&') +
                           (*keys == 0 ? "" : " (" + action->shortcut().toString(QKeySequence::NativeText) + ')'));
        connect(action, &QAction::triggered, this, act);
        bar->addAction(action);
        return action;
    };
    const auto icon = [](const char* name) { return Theme::icon(name, &ThemeColors::accent); };
    inputs_ = add(Theme::icon("inputs"), "Inputs", "&Inputs…", "Ctrl+I",
                  [this] { askForInputs(workspace_.debugger(), this); });
    counterpart_ = add(Theme::icon("compare"), "Change Comparison", "C&hange the Comparison…", "",
                       [this] { askToCompare(workspace_, window()); });
    bar->addSeparator();
    restart_ = add(Theme::icon("restart"), "First", "Go to the &First Pair", "Ctrl+Shift+F5",
                   [this] { showPair(0, Cause::Step); });
    back_ = add(icon("step-back"), "Back", "Step &Back to the Pair Before", "Shift+F10",
                [this] { showPair(current_.value_or(1) - 1, Cause::Step); });
    step_ = add(icon("step-over"), "Step", "&Step to the Next Pair", "F10; F11",
                [this] { showPair(current_ ? *current_ + 1 : 0, Cause::Step); });
    run_ = add(Theme::icon("run", &ThemeColors::success), "Run", "&Run to the Next Culprit or the End", "F5",
               [this] { runToCulprit(); });
    bar->addSeparator();
    position_->setObjectName("pairPosition");
    position_->setIndent(8);
    position_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(position_);
    repair_ = new QAction(icon("repair"), "Re&pair B", this);
    connect(repair_, &QAction::triggered, this, [this] { workspace_.repair({}); });
    banner_->setRepairAction(repair_);
    export_ = add(Theme::icon("save"), "Export Report", "&Export Report…", "Ctrl+E", [this] { askToExport(); });
    close_ = add(Theme::icon("dismiss"), "Close", "&Close the Comparison", "", [this] { workspace_.close(); });
    return bar;
}

void ComparePage::connectParts() {
    connect(&workspace_.debugger(), &Debugger::failed, this, [this](const QString& message) {
        if (hasContent()) {
            notices_->post("failure", {Severity::Error, message});
        }
    });
    connect(&comparer_, &Comparer::finished, this, &ComparePage::showReport);
    connect(&comparer_, &Comparer::closed, this, &ComparePage::clear);
    connect(&comparer_, &Comparer::failed, this, [this](const QString& message) {
        ticker_.stop();
        banner_->showFailure("The two cannot be compared", message);
    });
    connect(&comparer_, &Comparer::cancelled, this, [this] {
        clear();
        banner_->showFailure("Cancelled", "Nothing was compared.");
    });
    connect(banner_, &VerdictBanner::cancelRequested, &comparer_, &Comparer::cancel);
    connect(banner_, &VerdictBanner::retryRequested, this, [this] { comparer_.start(comparer_.request()); });
    connect(banner_, &VerdictBanner::inputsRequested, inputs_, &QAction::trigger);
    connect(banner_, &VerdictBanner::mapRequested, counterpart_, &QAction::trigger);
    connect(banner_, &VerdictBanner::culpritChosen, this, &ComparePage::showCulprit);
    connect(graphs_, &LinkedGraphs::pairChosen, this,
            [this](std::optional<std::size_t> pair, const GraphSelection& target) {
                showPair(pair, Cause::Graph, target);
            });
    connect(banner_, &VerdictBanner::pairChosen, this, [this](std::size_t pair) { showPair(pair, Cause::List); });
    connect(inspector_, &PairInspector::weightChosen, this, &ComparePage::showWeight);
    connect(inspector_, &PairInspector::stepsRequested, this, [this](std::size_t pair) {
        showPair(pair, Cause::List);
        tensors_->showHistogram();
    });
    connect(inspector_, &PairInspector::debugRequested, this, &ComparePage::debug);
    connect(plot_, &ErrorPlot::pairChosen, this, [this](std::size_t pair) { showPair(pair, Cause::List); });
    connect(tabs_, &ReportTabs::pairChosen, this, [this](std::size_t pair) { showPair(pair, Cause::List); });
    connect(tabs_, &ReportTabs::sampleChosen, this, &ComparePage::showSample);
    connect(tabs_, &ReportTabs::nodesChosen, graphs_, &LinkedGraphs::chooseNodes);
}

void ComparePage::begin() {
    if (banner_ == nullptr) {
        makeParts();
    }
    clear();
    showProgress();
    ticker_.start();
}

void ComparePage::clear() {
    ticker_.stop();
    slowVisit_.stop();
    current_.reset();
    notices_->dismissAll();
    graphs_->setReport(nullptr);
    graphs_->setModel(SideA, comparer_.request().a);
    graphs_->setModel(SideB, nullptr);
    graphs_->graph(SideA).setKnownTypes(nullptr);
    plot_->setReport(nullptr);
    tabs_->setReport(nullptr);
    tensors_->setMessage({});
    inspector_->clear();
    updateActions();
}

void ComparePage::showProgress() {
    const CompareRequest& request = comparer_.request();
    const auto [stage, fraction] = comparer_.progress();
    banner_->showProgress(
        "Comparing " + QFileInfo(qs(request.a->path)).fileName() + " with " + QFileInfo(request.b).fileName(), stage,
        fraction);
}

void ComparePage::showReport() {
    ticker_.stop();
    const ReportPointer& report = comparer_.report();
    banner_->showReport(report);
    graphs_->setReport(report);
    for (const Side side : bothSides) {
        graphs_->graph(side).setKnownTypes(comparer_.observedTypes(
            report->a.model == report->b.model && !comparer_.observedTypes(side) ? opposite(side) : side));
    }
    plot_->setReport(report);
    tabs_->setReport(report);
    offerLeniency(*report);
    if (!report->culprits.empty()) {
        showCulprit(0);
    } else if (report->isLossy && !report->precisionRanking.empty()) {
        showPair(costliestPairs(*report).front(), Cause::List);
    } else {
        showPair(report->pairs.empty() ? std::nullopt : std::optional(report->pairs.size() - 1), Cause::List);
    }
}

void ComparePage::offerLeniency(const DiffReport& report) {
    const auto hasUnreadPart = [](const ModelPointer& model) {
        return model && std::ranges::any_of(unsupportedOperators(*model), &UnsupportedOperator::isUnreadPart);
    };
    const auto compareAnyway = [this] {
        CompareRequest request = comparer_.request();
        request.a = leniently(request.a);
        request.isLenient = true;
        comparer_.start(request);
    };
    if (hasUnreadPart(report.a.model) || hasUnreadPart(report.b.model)) {
        notices_->post("unread", {Severity::Warning,
                                  "A model has something that graphstep does not read. A comparison that ignores it "
                                  "can find a fault, but not a match.",
                                  {{"Compare Anyway", compareAnyway}}});
    }
}

void ComparePage::showSample(std::optional<std::size_t> sample) {
    banner_->showProgress("Loading the sample", {}, -1);
    comparer_.showSample(sample, [this](const Error& error) {
        showReport();
        notices_->post("sample", {Severity::Error, sentence(error.what())});
    });
}

void ComparePage::showCulprit(std::size_t culprit) {
    const Culprit& shown = comparer_.report()->culprits[culprit];
    if (shown.pair) {
        showPair(shown.pair, Cause::List);
    } else {
        graphs_->chooseNodes(shown.a.empty() ? "" : shown.a.front(), shown.b.empty() ? "" : shown.b.front());
    }
    banner_->showCulprit(culprit);
}

void ComparePage::runToCulprit() {
    const DiffReport& report = *comparer_.report();
    const auto next =
        std::ranges::find_if(report.culprits, [this](const Culprit& culprit) { return culprit.pair > current_; });
    showPair(next != report.culprits.end() ? next->pair : report.pairs.size() - 1, Cause::Step);
}

void ComparePage::showPair(std::optional<std::size_t> pair, Cause cause, const GraphSelection& chosen) {
    const ReportPointer report = comparer_.report();
    current_ = pair;
    plot_->setCurrent(pair);
    tabs_->setCurrentPair(pair);
    if (cause != Cause::Step) {
        graphs_->setSnapshots({});
    }
    if (pair && cause != Cause::Graph) {
        graphs_->showPair(*pair);
    }
    if (const auto culprit = std::ranges::find(report->culprits, pair, &Culprit::pair);
        pair && culprit != report->culprits.end()) {
        banner_->showCulprit(culprit - report->culprits.begin());
    }
    updateActions();
    showTensors(cause);
    showDetails(chosen);
}

void ComparePage::showTensors(Cause cause) {
    const ReportPointer report = comparer_.report();
    if (!current_) {
        slowVisit_.stop();
        tensors_->setMessage(report->pairs.empty() ? "No tensors were compared."
                                                   : "Choose a node that has a pair, to see its tensors in A and B.");
        return;
    }
    const auto present = [this, report, pair = current_, cause](const Comparer::PairView& view) {
        if (current_ != pair) {
            return;
        }
        const TensorPair& shown = report->pairs[*pair];
        slowVisit_.stop();
        tensors_->setTensors(view.tensors, qs(shown.a.tensor), qs(shown.b.tensor), errorNote(shown));
        if (cause == Cause::Step) {
            graphs_->setSnapshots(view.snapshots);
        }
    };
    if (!slowVisit_.isActive()) {
        slowVisit_.start();
    }
    comparer_.visit(*current_, present, [this](const Error& error) { showFailure(error); });
}

void ComparePage::showFailure(const Error& error) {
    slowVisit_.stop();
    tensors_->setMessage(sentence(error.what()));
}

GraphSelection ComparePage::subject(Side side) const {
    const ReportPointer& report = comparer_.report();
    if (!report || !(side == SideA ? report->a : report->b).model) {
        return {};
    }
    const GraphSelection selected = graphs_->graph(side).selection();
    if (selected.isValue() && !selected.graph->value(selected.value).consumers.empty() &&
        selected.graph->value(selected.value).weight) {
        return GraphSelection::ofNode(selected.graph, selected.graph->value(selected.value).consumers.front());
    }
    return selected.isNode() || !current_ ? selected : graphs_->index().subjectOf(side, *current_);
}

void ComparePage::showDetails(const GraphSelection& chosen) {
    const ReportPointer report = comparer_.report();
    std::array<SideNodes, 2> sides;
    std::array<const Node*, 2> first{};
    for (const Side side : bothSides) {
        const GraphSelection own = subject(side);
        first[side] = own.isNode() ? &own.graph->nodes[own.node] : nullptr;
        if (current_) {
            sides[side] = {sideOf(report->pairs[*current_], side).graph, sideOf(report->pairs[*current_], side).nodes};
        } else if (own.isNode()) {
            sides[side] = {own.graph, {first[side]}};
        }
    }
    // What the user has clicked comes first, whichever node the other side has turned to.
    if (chosen.isNode() && first[SideA] == &chosen.graph->nodes[chosen.node]) {
        first[SideB] = nullptr;
    }
    const auto present = [this, report, first, chosen](const PairDetails& details) {
        inspector_->setDetails(report, details, first);
        if (const auto* weight =
                chosen.isValue() ? inspector_->findWeight(chosen.graph->value(chosen.value)) : nullptr) {
            showWeight(weight);
        }
    };
    inspector_->clear();
    const auto culprit = std::ranges::find(report->culprits, current_, &Culprit::pair);
    comparer_.describe(
        sides, current_ && culprit != report->culprits.end() ? culprit->reason : "", present,
        [this](const Error& error) { notices_->post("details", {Severity::Warning, sentence(error.what())}); });
}

void ComparePage::showWeight(const PairDetails::WeightRow* weight) {
    inspector_->setShownWeight(weight);
    if (weight == nullptr) {
        showTensors(Cause::List);
        return;
    }
    const auto present = [this, row = *weight, pair = current_](PairTensors tensors) {
        if (current_ != pair) {
            return;
        }
        std::array<QString, 2> names;
        for (const Side side : bothSides) {
            if (row.infos[side] != nullptr) {
                names[side] = qs(row.infos[side]->name());
            } else {
                tensors.parts[side].whyNot = "These nodes have no weight like it.";
            }
        }
        slowVisit_.stop();
        tensors_->setTensors(
            std::move(tensors), names[SideA], names[SideB],
            row.error ? qs("error " + errorText(*row.error) + (row.note.empty() ? "" : "; B is " + row.note)) : "");
    };
    const auto valueOf = [&](Side side) {
        return weight->infos[side] != nullptr ? Value(weight->tensors[side]) : Value();
    };
    slowVisit_.start();
    comparer_.subtract(valueOf(SideA), valueOf(SideB), present, [this](const Error& error) { showFailure(error); });
}

void ComparePage::debug(Side side) {
    const GraphSelection target = subject(side);
    const PairSide* own = current_ ? &sideOf(comparer_.report()->pairs[*current_], side) : nullptr;
    const std::optional<std::int64_t> before =
        own != nullptr && !own->frames.empty() ? std::optional(own->step) : std::nullopt;
    const auto take = [this, target, before](RunHandover run) {
        run.node = target.isNode() ? &target.graph->nodes[target.node] : nullptr;
        run.before = before;
        emit workspace_.debuggingRequested(run);
    };
    comparer_.handOver(side, take, [this](const Error& error) {
        notices_->post("failure", {Severity::Error, sentence(error.what())});
    });
}

void ComparePage::updateActions() {
    for (const Side side : bothSides) {
        inspector_->setDebuggable(side, comparer_.observedTypes(side) != nullptr);
    }
    const ReportPointer& report = comparer_.report();
    const std::size_t count = report ? report->pairs.size() : 0;
    for (QAction* action : {step_, run_}) {
        action->setEnabled(count > 0 && current_ != count - 1);
    }
    back_->setEnabled(current_ > 0U);
    restart_->setEnabled(count > 0);
    export_->setEnabled(report != nullptr);
    repair_->setEnabled(Repairer::suits(comparer_));
    inputs_->setEnabled(comparer_.isOpen() && comparer_.request().a->cannotRun.empty());
    position_->setText(current_ ? QString("Pair %1 of %2").arg(*current_ + 1).arg(count) : QString());
}

void ComparePage::askToExport() {
    auto* dialog = new QFileDialog(this, "Export Report", settings::value("folder").toString(),
                                   "Web page (*.html);;JSON (*.json)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix("html");
    dialog->selectFile("comparison");
    connect(dialog, &QFileDialog::filterSelected, dialog,
            [dialog](const QString& filter) { dialog->setDefaultSuffix(filter.contains("json") ? "json" : "html"); });
    connect(dialog, &QFileDialog::fileSelected, this, [this](const QString& path) {
        comparer_.exportReport(
            path, [this, path] { notices_->post("export", {Severity::Note, "Exported the report to " + path}); },
            [this](const Error& error) { notices_->post("export", {Severity::Error, sentence(error.what())}); });
    });
    connect(&comparer_, &Comparer::started, dialog, &QDialog::reject);
    connect(&comparer_, &Comparer::closed, dialog, &QDialog::reject);
    dialog->open();
}

}  // namespace graphstep

#include "app/gui/repair/repair_page.h"

#include <QBoxLayout>
#include <QDir>
#include <QFileDialog>
#include <QFileInfo>
#include <QSplitter>
#include <QToolBar>
#include <algorithm>

#include "app/gui/debug/inputs_dialog.h"
#include "app/gui/diff/compare_dialog.h"
#include "app/gui/shell/workspace.h"
#include "core/base/text.h"
#include "viewers/diff/verdict_banner.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/repair/goal_fields.h"
#include "viewers/repair/repair_curve.h"
#include "viewers/repair/repair_tabs.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

QString fileOf(const ModelPointer& model) {
    return QFileInfo(qs(model->path)).fileName();
}

QString checksAndNotes(const RepairReport& report) {
    QStringList parts;
    if (report.chosen() != nullptr) {
        parts << qs(report.sizeText());
    }
    const RepairVerification& checks = report.verification;
    if (checks.verdict) {
        parts << "The full diff says: " + qs(name(*checks.verdict));
    }
    if (!checks.engineCheck.empty()) {
        // The reason for its absence ends in advice that is too long for a banner.
        parts << (checks.engineOutputs.empty() ? "ONNX Runtime has not checked it" : qs(checks.engineCheck));
    }
    if (!report.skipped.empty()) {
        parts << qs(counted(std::ssize(report.skipped), "sample")) + " could not be used";
    }
    std::ranges::for_each(report.notes, [&](const std::string& note) { parts << sentence(note); });
    return parts.isEmpty() ? QString() : parts.join(". ") + '.';
}

}  // namespace

RepairPage::RepairPage(Workspace& workspace)
    : workspace_(workspace), repairer_(workspace.repairer()), notices_(new NoticeBar(this)) {
    connect(&repairer_, &Repairer::started, this, &RepairPage::begin);
}

bool RepairPage::hasContent() const {
    return repairer_.isOpen();
}

QString RepairPage::title() const {
    return "Repair of " + fileOf(repairer_.request().b);
}

Page::Commands RepairPage::commands() const {
    return {.exports = {save_, export_}, .views = graph_->viewActions(), .debug = {{again_}, {close_}}};
}

void RepairPage::makeParts() {
    banner_ = new VerdictBanner;
    goal_ = new GoalFields;
    graph_ = new GraphPanel;
    graph_->setObjectName("repairGraph");
    curve_ = new RepairCurve;
    tabs_ = new RepairTabs;
    auto* findings = new QSplitter(Qt::Vertical);
    findings->addWidget(curve_);
    findings->addWidget(tabs_);
    findings->setSizes({4500, 5500});
    auto* halves = new QSplitter;
    halves->addWidget(graph_);
    halves->addWidget(findings);
    halves->setSizes({4300, 5700});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(makeToolBar());
    column->addWidget(banner_);
    column->addWidget(notices_);
    column->addWidget(halves, 1);
    setFocusProxy(graph_);
    ticker_.setInterval(150);
    connectParts();
}

QToolBar* RepairPage::makeToolBar() {
    auto* bar = new QToolBar;
    bar->setIconSize({20, 20});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    const auto add = [&](const QIcon& icon, const char* word, const char* title, const char* keys,
                         const std::function<void()>& act) {
        QAction* action = bar->addAction(icon, title, QKeySequence(keys), this, act);
        action->setIconText(word);
        return action;
    };
    bar->addWidget(goal_);
    again_ = add(Theme::icon("repair", &ThemeColors::accent), "Repair Again", "&Repair Again", "F5",
                 [this] { repairAgain(); });
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(gap);
    save_ = add(Theme::icon("save"), "Save Model", "&Save the Repaired Model…", "Ctrl+S", [this] {
        askForPath("Save the Repaired Model", "ONNX (*.onnx)", "onnx", [this](const QString& path) { save(path); });
    });
    export_ = add(Theme::icon("save"), "Export Report", "&Export Report…", "Ctrl+E", [this] {
        askForPath("Export Report", "JSON (*.json)", "json", [this](const QString& path) { exportReport(path); });
    });
    close_ = add(Theme::icon("compare"), "Back to the Comparison", "&Back to the Comparison", "",
                 [this] { workspace_.close(); });
    return bar;
}

void RepairPage::connectParts() {
    connect(&ticker_, &QTimer::timeout, this, &RepairPage::showProgress);
    connect(&repairer_, &Repairer::finished, this, &RepairPage::showReport);
    connect(&repairer_, &Repairer::closed, this, &RepairPage::clear);
    connect(&repairer_, &Repairer::failed, this, [this](const QString& message) {
        ticker_.stop();
        banner_->showOutcome("warning", &ThemeColors::warning, "B cannot be repaired like this", message + '.', {});
        notices_->post("inputs", {Severity::Note,
                                  "A repair runs on the inputs and samples of the comparison.",
                                  {{"Choose Samples…", [this] { askToCompare(workspace_, window()); }},
                                   {"Choose Inputs…", [this] { askForInputs(workspace_.debugger(), window()); }}}});
    });
    connect(&repairer_, &Repairer::cancelled, this, [this] {
        clear();
        banner_->showOutcome("warning", &ThemeColors::warning, "Cancelled", "Nothing was repaired or written.", {});
    });
    connect(banner_, &VerdictBanner::cancelRequested, &repairer_, &Repairer::cancel);
    connect(goal_, &GoalFields::entered, this, &RepairPage::repairAgain);
    connect(curve_, &RepairCurve::pointChosen, goal_, &GoalFields::aimAt);
    connect(tabs_, &RepairTabs::nodesChosen, this, &RepairPage::showNodes);
    connect(graph_, &GraphPanel::selectionChanged, this, [this](const GraphSelection& target) {
        tabs_->showRegionOf(target.isNode() ? target.graph->nodes[target.node].name : "");
    });
}

void RepairPage::begin() {
    if (banner_ == nullptr) {
        makeParts();
    }
    clear();
    goal_->setGoal(repairer_.request().goal);
    showProgress();
    ticker_.start();
}

void RepairPage::clear() {
    ticker_.stop();
    notices_->dismissAll();
    if (const ModelPointer& a = repairer_.request().comparison.a; std::exchange(shownModel_, a) != a) {
        graph_->setModel(a);
    }
    graph_->setWidened({});
    curve_->setReport(nullptr);
    tabs_->setReport(nullptr);
    save_->setEnabled(false);
    export_->setEnabled(false);
}

void RepairPage::repairAgain() {
    try {
        workspace_.repair(goal_->goal());
    } catch (const Error& error) {
        notices_->post("goal", {Severity::Error, sentence(error.what())});
    }
}

void RepairPage::showProgress() {
    const RepairRequest& request = repairer_.request();
    const auto [stage, fraction] = repairer_.progress();
    banner_->showProgress("Repairing " + fileOf(request.b) + " from " + fileOf(request.comparison.a), stage, fraction);
}

void RepairPage::showReport() {
    ticker_.stop();
    const std::shared_ptr<const RepairReport> report = repairer_.report();
    const auto show = [&](const char* icon, QColor ThemeColors::* tint, const QString& title) {
        banner_->showOutcome(icon, tint, title, sentence(report->summary) + '.', checksAndNotes(*report));
    };
    if (report->outcome == RepairReport::Outcome::Missed) {
        show("error", &ThemeColors::error, "The target cannot be met");
    } else if (report->outcome == RepairReport::Outcome::Unneeded) {
        show("match", &ThemeColors::success, "No repair is needed");
    } else {
        show("repair", &ThemeColors::success,
             repairer_.canSave() ? "Repaired, and ready to save"
                                 : "Convert again, and keep the listed nodes as they are");
    }
    const std::vector<std::string> widened = report->widened();
    graph_->setWidened({widened.begin(), widened.end()});
    curve_->setReport(report);
    tabs_->setReport(report);
    save_->setEnabled(repairer_.canSave());
    export_->setEnabled(true);
}

void RepairPage::showNodes(const std::vector<std::string>& nodes) {
    if (!nodes.empty()) {
        graph_->selectNode(nodes.back());
    }
}

void RepairPage::askForPath(const QString& title, const QString& filter, const QString& suffix,
                            const std::function<void(const QString&)>& write) {
    const QFileInfo b(qs(repairer_.request().b->path));
    auto* dialog = new QFileDialog(this, title, b.absolutePath(), filter);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->setDefaultSuffix(suffix);
    dialog->selectFile(b.completeBaseName() + "-repaired." + suffix);
    connect(dialog, &QFileDialog::fileSelected, this, write);
    connect(&repairer_, &Repairer::started, dialog, &QDialog::reject);
    connect(&repairer_, &Repairer::closed, dialog, &QDialog::reject);
    dialog->open();
}

void RepairPage::save(const QString& path) {
    const auto tell = [this](const QStringList& paths) {
        const auto compare = [this, file = paths.front()] {
            workspace_.compareWith({.path = file, .samples = workspace_.comparer().request().samples});
        };
        QStringList names;
        std::ranges::for_each(paths, [&](const QString& file) { names << QFileInfo(file).fileName(); });
        notices_->post("save",
                       {Severity::Note, "Wrote " + names.join(" and ") + '.', {{"Compare It with A", compare}}});
    };
    notices_->post("save", {Severity::Note, "Writing " + QFileInfo(path).fileName() + "…"});
    repairer_.save(path, tell, [this](const Error& error) {
        // The page may have closed meanwhile, and the user must not think that the file is there.
        notices_->dismiss("save");
        emit workspace_.noticed("save", {Severity::Error, sentence(error.what())});
    });
}

void RepairPage::exportReport(const QString& path) {
    repairer_.exportReport(
        path, [this, path] { notices_->post("export", {Severity::Note, "Exported the report to " + path}); },
        [this](const Error& error) { notices_->post("export", {Severity::Error, sentence(error.what())}); });
}

}  // namespace graphstep

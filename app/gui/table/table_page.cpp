#include "app/gui/table/table_page.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QFileInfo>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolBar>

#include "app/gui/diff/compare_dialog.h"
#include "app/gui/shell/workspace.h"
#include "core/base/text.h"
#include "core/formats/read_model.h"
#include "core/graph/model_lookup.h"
#include "viewers/graph/graph_export.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/notice_bar.h"
#include "viewers/table/module_tree_view.h"
#include "viewers/table/tree_export.h"
#include "viewers/widgets.h"

namespace graphstep {

TablePage::TablePage(Workspace& workspace)
    : workspace_(workspace),
      notices_(new NoticeBar),
      summary_(plainLabel()),
      filter_(new QLineEdit),
      tree_(new ModuleTreeView),
      details_(tintedLabel()),
      findings_(listWithHint({"Row", "Finding"}, "No findings.")),
      graph_(new GraphPanel),
      find_(new QAction("&Filter Rows", this)),
      graphMenu_(new QMenu("&Graph of the ONNX Model", this)) {
    summary_->setObjectName("tableSummary");
    filter_->setObjectName("tableFilter");
    tree_->setObjectName("moduleTree");
    details_->setObjectName("rowDetails");
    findings_->setObjectName("findings");
    graph_->setObjectName("auditedGraph");
    filter_->setPlaceholderText("Filter by path or source (Ctrl+F)");
    filter_->setClearButtonEnabled(true);
    find_->setShortcuts({Qt::CTRL | Qt::Key_F, Qt::CTRL | Qt::Key_L});
    // One key serves both fields, by where the focus is.
    auto* findInGraph = graph_->findChild<QAction*>("graphFind");
    findInGraph->setShortcut({});
    auto* grouping = new QComboBox;
    grouping->setObjectName("tableGrouping");
    grouping->addItems({"By module", "By source layer"});
    connect(grouping, &QComboBox::currentIndexChanged, this,
            [this](int index) { tree_->setGrouping(ModuleTreeView::Grouping(index)); });
    graphMenu_->addActions(graph_->viewActions());
    details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
    details_->setMargin(6);
    details_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    findings_->setUniformRowHeights(false);
    findings_->setWordWrap(true);
    setFocusProxy(tree_);

    auto* rows = new QWidget;
    auto* rowColumn = new QVBoxLayout(rows);
    rowColumn->setContentsMargins(4, 4, 0, 0);
    rowColumn->setSpacing(4);
    auto* controls = new QHBoxLayout;
    controls->addWidget(filter_, 1);
    controls->addWidget(grouping);
    rowColumn->addLayout(controls);
    rowColumn->addWidget(tree_, 1);
    rowColumn->addWidget(details_);
    auto* sides = new QSplitter;
    sides->addWidget(rows);
    sides->addWidget(graph_);
    sides->setSizes({5800, 4200});
    auto* whole = new QSplitter(Qt::Vertical);
    whole->addWidget(sides);
    whole->addWidget(findings_);
    whole->setSizes({7800, 2200});
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(makeToolBar());
    column->addWidget(notices_);
    column->addWidget(whole, 1);

    connect(&workspace, &Workspace::auditChanged, this, &TablePage::followWorkspace);
    connect(find_, &QAction::triggered, this, [this, findInGraph] {
        if (graph_->isAncestorOf(focusWidget())) {
            findInGraph->trigger();
        } else {
            filter_->setFocus();
            filter_->selectAll();
        }
    });
    connect(filter_, &QLineEdit::textChanged, tree_, &ModuleTreeView::setFilter);
    connect(tree_, &QTreeWidget::itemSelectionChanged, this, &TablePage::followTree);
    connect(graph_, &GraphPanel::selectionChanged, this, &TablePage::followGraph);
    for (const auto signal : {&QTreeWidget::itemClicked, &QTreeWidget::itemActivated}) {
        connect(findings_, signal, this,
                [this](QTreeWidgetItem* item) { followFinding(findings_->indexOfTopLevelItem(item)); });
    }
}

QToolBar* TablePage::makeToolBar() {
    auto* bar = new QToolBar;
    bar->setIconSize({20, 20});
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    choose_ =
        bar->addAction(Theme::icon("compare"), "&Audit Against…", this, [this] { askToCompare(workspace_, window()); });
    choose_->setToolTip("Resolve every row in the table's ONNX model (Ctrl+D)");
    diff_ = bar->addAction(Theme::icon("run", &ThemeColors::success), "&Run and Compare", Qt::Key_F5, &workspace_,
                           &Workspace::runAudit);
    diff_->setToolTip(
        "Run the ONNX model with the weights as the table binds them, and find the first node that "
        "changes (F5)");
    bar->addSeparator();
    summary_->setIndent(8);
    summary_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    summary_->setMinimumWidth(1);
    bar->addWidget(summary_);
    export_ = bar->addAction(Theme::icon("save"), "&Export Tree…", Qt::CTRL | Qt::Key_E, this, &TablePage::askToExport);
    close_ = bar->addAction(Theme::icon("dismiss"), "&Close the Audit", &workspace_, &Workspace::close);
    return bar;
}

bool TablePage::hasContent() const {
    return workspace_.holdsTable() || !workspace_.auditedWith().isEmpty();
}

QString TablePage::title() const {
    const QString name = QFileInfo(workspace_.debugger().facts().path).fileName();
    const QString& other = workspace_.auditedWith();
    return other.isEmpty() ? name : name + " against " + QFileInfo(other).fileName();
}

Page::Commands TablePage::commands() const {
    return {.exports = {export_}, .views = {find_, graphMenu_->menuAction()}, .debug = {{choose_, diff_, close_}}};
}

void TablePage::followWorkspace() {
    queue_.discardAll();
    const ModelPointer model = workspace_.debugger().model();
    const bool isTable = workspace_.holdsTable();
    present(isTable ? TableDocument::alone(model) : TableDocument());
    const QString path = workspace_.auditedWith();
    if (path.isEmpty()) {
        return;
    }
    notices_->post("audit", {Severity::Note, "Reading " + QFileInfo(path).fileName() + "…"});
    const auto work = [this, model, isTable, path] {
        const ModelPointer other = readModel(path.toStdString());
        return [this, document = isTable ? TableDocument::audited(model, other)
                                         : TableDocument::audited(other, model)] { present(document); };
    };
    queue_.post("audit", work, [this](const Error& error) {
        notices_->post("audit", {Severity::Error, "Cannot audit the table: " + qs(error.what())});
    });
}

void TablePage::present(TableDocument document) {
    const QScopedValueRollback quiet(isFollowing_, true);
    tree_->setTree(document.tree);
    shown_ = std::move(document);
    filter_->clear();
    notices_->dismissAll();
    graph_->setModel(shown_.bound);
    graph_->setVisible(shown_.onnx != nullptr);
    graphMenu_->setEnabled(shown_.onnx != nullptr);
    diff_->setEnabled(shown_.onnx != nullptr);
    export_->setEnabled(shown_.table != nullptr);
    close_->setVisible(!workspace_.auditedWith().isEmpty());
    listFindings();
    describeEntry();
}

void TablePage::listFindings() {
    const std::vector<Diagnostic>& found = shown_.audit.diagnostics;
    findings_->clear();
    for (const Diagnostic& finding : found) {
        addRow(findings_, {qs(printable(finding.node)), qs(printable(finding.message))})
            ->setIcon(0, severityIcon(finding.severity));
    }
    findings_->resizeColumnToContents(0);
    findings_->setColumnWidth(0, std::min(findings_->columnWidth(0) + 12, 400));
    findings_->setVisible(!found.empty());
    summary_->setText(shown_.table ? qs(text("{}. {}: {}.", shown_.tree->summary(),
                                             shown_.onnx ? "Against the ONNX model" : "On its own", tally(found)))
                                   : QString());
}

ValueId TablePage::weightOf(const TableDocument::Entry* entry) const {
    const std::vector<TableDocument::Binding>& bindings = shown_.audit.bindings;
    const auto found = std::ranges::find(bindings, entry != nullptr ? entry->row : nullptr,
                                         [](const TableDocument::Binding& binding) { return binding.row.node; });
    return found != bindings.end() ? found->slot : noValue;
}

void TablePage::followTree() {
    if (!isFollowing_) {
        selectReaderOf(weightOf(tree_->currentEntry()));
        describeEntry();
    }
}

void TablePage::followGraph(const GraphSelection& target) {
    if (isFollowing_) {
        return;
    }
    std::set<std::string> paths;
    for (const TableDocument::Binding& binding : shown_.audit.bindings) {
        if (binding.slot == noValue || target.graph != &shown_.bound->graph) {
            continue;
        }
        const ValueInfo& weight = target.graph->value(binding.slot);
        if (target.isValue()
                ? target.value == binding.slot
                : target.node == weight.producer || std::ranges::count(weight.consumers, target.node) > 0) {
            paths.insert(binding.row.path());
        }
    }
    selectRows(paths);
    if (paths.empty() && target.isNode()) {
        details_->setText("No row binds a weight of " + qs(printable(target.graph->nodes[target.node].name)) + '.');
    }
}

void TablePage::followFinding(int index) {
    const TableDocument::Audit& audit = shown_.audit;
    selectRows({audit.diagnostics[index].node});
    const std::int64_t unbound = index - std::ssize(audit.diagnostics) + std::ssize(audit.unbound);
    selectReaderOf(unbound >= 0 ? audit.unbound[unbound] : weightOf(tree_->currentEntry()));
}

void TablePage::selectRows(const std::set<std::string>& paths) {
    const QScopedValueRollback quiet(isFollowing_, true);
    if (!paths.empty()) {
        filter_->clear();
    }
    tree_->selectRows(paths);
    describeEntry();
}

void TablePage::selectReaderOf(ValueId weight) {
    const QScopedValueRollback quiet(isFollowing_, true);
    const Graph* graph = weight != noValue ? &shown_.bound->graph : nullptr;
    graph_->select(graph == nullptr || graph->value(weight).consumers.empty()
                       ? GraphSelection()
                       : GraphSelection::ofNode(graph, graph->value(weight).consumers.front()));
}

void TablePage::describeEntry() {
    const TableDocument::Entry* entry = tree_->currentEntry();
    if (entry == nullptr) {
        details_->setText(shown_.onnx ? "Select a row to see its node, or a node to see its rows."
                                      : "A weight table names weights and holds no graph. Audit it against its ONNX "
                                        "model to see the nodes that read them.");
        return;
    }
    std::string details = entry->path;
    if (entry->row != nullptr) {
        details += text(", line {}: {}.", entry->row->metadata.front().second, entry->source);
    }
    if (const ValueId weight = weightOf(entry); weight != noValue) {
        const Graph& graph = shown_.onnx->graph;
        const std::vector<NodeId>& readers = graph.value(weight).consumers;
        details += text(" It stands for '{}', which {} reads{}.", graph.value(weight).name(),
                        readers.empty() ? "no node" : graph.nodes[readers.front()].name,
                        readers.size() > 1 ? ", as well as " + counted(std::ssize(readers) - 1, "other node") : "");
    } else if (shown_.onnx && entry->row != nullptr) {
        details += entry->isParam() ? " The model has no such tensor." : " It names no tensor of the model.";
    }
    details_->setText(qs(printable(details)).left(600));
}

void TablePage::askToExport() {
    const TableDocument document = shown_;
    const QString path = chooseExportPath(this, "Export Tree", *document.table);
    if (path.isEmpty()) {
        return;
    }
    const auto write = [this, path, document, colors = Theme::colors()] {
        return [this, path, remark = exportTree(path.toStdString(), *document.table, *document.tree, colors)] {
            notices_->post(
                "export", {Severity::Note, "Exported the tree to " + path + (remark.empty() ? "" : ": " + qs(remark))});
        };
    };
    queue_.post({}, write,
                [this](const Error& error) { notices_->post("export", {Severity::Error, sentence(error.what())}); });
}

}  // namespace graphstep

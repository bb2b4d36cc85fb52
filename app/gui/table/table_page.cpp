#include "app/gui/table/table_page.h"

#include <QBoxLayout>
#include <QFileInfo>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QScopedValueRollback>
#include <QSplitter>
#include <QToolBar>

#include "core/base/text.h"
#include "core/formats/read_model.h"
#include "viewers/graph/graph_export.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/notice_bar.h"
#include "viewers/table/module_tree_view.h"
#include "viewers/table/tree_export.h"
#include "viewers/widgets.h"

namespace graphstep {

using burnformat::RowBinding;
using burnformat::TreeEntry;

TablePage::TablePage()
    : notices_(new NoticeBar),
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
    filter_->setPlaceholderText("Filter by path or source (Ctrl+L)");
    filter_->setClearButtonEnabled(true);
    find_->setShortcut(Qt::CTRL | Qt::Key_L);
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
    rowColumn->addWidget(filter_);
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

    connect(find_, &QAction::triggered, filter_, qOverload<>(&QWidget::setFocus));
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
    choose_ = bar->addAction(Theme::icon("compare"), "&Audit Against…", this, &TablePage::counterpartRequested);
    choose_->setToolTip("Resolve every row in the table's ONNX model (Ctrl+D)");
    diff_ = bar->addAction(Theme::icon("run", &ThemeColors::success), "&Run and Compare", Qt::Key_F5, this,
                           [this] { emit diffRequested(qs(shown_.onnx->path), qs(shown_.table->path)); });
    diff_->setToolTip(
        "Run the ONNX model with the weights as the table binds them, and find the first node that "
        "changes (F5)");
    bar->addSeparator();
    summary_->setIndent(8);
    summary_->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    summary_->setMinimumWidth(1);
    bar->addWidget(summary_);
    export_ = bar->addAction(Theme::icon("save"), "&Export Tree…", Qt::CTRL | Qt::Key_E, this, &TablePage::askToExport);
    close_ = bar->addAction(Theme::icon("dismiss"), "&Close the Audit", this, &TablePage::closeRequested);
    return bar;
}

QList<QAction*> TablePage::viewActions() const {
    return {find_, graphMenu_->menuAction()};
}

void TablePage::fill(QMenu* menu) const {
    menu->addActions({choose_, diff_, close_});
}

TablePage::Contents TablePage::examine(ModelPointer table, ModelPointer onnx) {
    Contents contents{std::move(table), std::move(onnx)};
    std::vector<burnformat::Row> rows;
    if (contents.onnx) {
        contents.audit = burnformat::auditTable(*contents.table, *contents.onnx);
        contents.bound = burnformat::bindTable(contents.audit, *contents.table, *contents.onnx);
        rows = contents.audit.rows;
    } else if (contents.table) {
        contents.audit.diagnostics = contents.table->diagnostics;
        rows = burnformat::rowsOf(*contents.table);
    }
    contents.tree = std::make_shared<burnformat::ModuleTree>(moduleTree(rows, contents.audit.diagnostics));
    return contents;
}

void TablePage::setModel(const ModelPointer& model) {
    queue_.discardAll();
    counterpart_.clear();
    present(examine(model && model->dialect == Dialect::Burn ? model : nullptr, nullptr));
}

void TablePage::audit(const ModelPointer& model, const QString& path) {
    setModel(model);
    counterpart_ = path;
    close_->setVisible(true);
    notices_->post("audit", {Severity::Note, "Reading " + QFileInfo(path).fileName() + "…"});
    const auto work = [this, model, path] {
        const ModelPointer other = readModel(path.toStdString());
        return [this, contents = model->dialect == Dialect::Burn ? examine(model, other) : examine(other, model)] {
            present(contents);
        };
    };
    queue_.post("audit", work, [this](const Error& error) {
        notices_->post("audit", {Severity::Error, "Cannot audit the table: " + qs(error.what())});
    });
}

void TablePage::present(Contents contents) {
    const QScopedValueRollback quiet(isFollowing_, true);
    tree_->setTree(contents.tree);
    shown_ = std::move(contents);
    filter_->clear();
    notices_->dismissAll();
    graph_->setModel(shown_.bound);
    graph_->setVisible(shown_.onnx != nullptr);
    graphMenu_->setEnabled(shown_.onnx != nullptr);
    diff_->setEnabled(shown_.onnx != nullptr);
    export_->setEnabled(shown_.table != nullptr);
    close_->setVisible(!counterpart_.isEmpty());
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
    const auto count = [&](Severity severity) { return std::ranges::count(found, severity, &Diagnostic::severity); };
    summary_->setText(
        shown_.table
            ? qs(text("{}. {}: {}, {}.", shown_.tree->summary(), shown_.onnx ? "Against the ONNX model" : "On its own",
                      counted(count(Severity::Error), "error"), counted(count(Severity::Warning), "warning")))
            : QString());
}

ValueId TablePage::weightOf(const TreeEntry* entry) const {
    const std::vector<RowBinding>& bindings = shown_.audit.bindings;
    const auto found = std::ranges::find(bindings, entry != nullptr ? entry->row : nullptr,
                                         [](const RowBinding& binding) { return binding.row.node; });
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
    for (const RowBinding& binding : shown_.audit.bindings) {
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
    const burnformat::Audit& audit = shown_.audit;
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
    const TreeEntry* entry = tree_->currentEntry();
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
        details += entry->row->op == "Param" ? " The model has no such tensor." : " It names no tensor of the model.";
    }
    details_->setText(qs(printable(details)).left(600));
}

void TablePage::askToExport() {
    const Contents contents = shown_;
    const QString path = chooseExportPath(this, "Export Tree", *contents.table);
    if (path.isEmpty()) {
        return;
    }
    const auto write = [this, path, contents, colors = Theme::colors()] {
        if (contents.onnx) {
            requireNotModelFile(*contents.onnx, path.toStdString());
        }
        return [this, path, remark = exportTree(path.toStdString(), *contents.table, *contents.tree, colors)] {
            notices_->post(
                "export", {Severity::Note, "Exported the tree to " + path + (remark.empty() ? "" : ": " + qs(remark))});
        };
    };
    queue_.post({}, write,
                [this](const Error& error) { notices_->post("export", {Severity::Error, sentence(error.what())}); });
}

}  // namespace graphstep

#include "viewers/diff/report_tabs.h"

#include <QHeaderView>
#include <QScopedValueRollback>
#include <QSortFilterProxyModel>
#include <QTreeWidget>
#include <cmath>

#include "core/base/text.h"
#include "viewers/diff/search_lists.h"
#include "viewers/names.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr int mostRows = 5000;
constexpr int nodeInA = Qt::UserRole;
constexpr int nodeInB = Qt::UserRole + 1;

struct Heading {
    const char* title;
    const char* meaning;
    int letters;
};
constexpr std::array<Heading, ReportTabs::ColumnCount> headings{{
    {"#", "The order of execution", 4},
    {"Status", "A culprit goes wrong on its own; an inherited error comes from before", 11},
    {"Node in A", "The main node among those that compute the tensor, and its iteration", 24},
    {"Effect", "What this rounding alone does to the outputs. The highest are the layers to keep in higher precision.",
     8},
    {"Total", "The relative error of B's tensor against A's", 8},
    {"Local", "The error that these nodes add when both sides get the same inputs", 8},
    {"dB", "The local error as a signal-to-noise ratio", 6},
    {"Type", "The coarsest type that these nodes use", 10},
    {"Node in B", "The same in B", 21},
    {"Paired by", "How the two tensors were found to belong together", 10},
}};

QIcon statusIcon(PairStatus status) {
    return status == PairStatus::Match     ? Theme::icon("match", &ThemeColors::success)
           : status == PairStatus::Culprit ? Theme::icon("error", &ThemeColors::error)
                                           : Theme::icon("inherited", &ThemeColors::warning);
}

QString cellText(const TensorPair& pair, int row, int column) {
    switch (column) {
        case ReportTabs::Order:
            return QString::number(row + 1);
        case ReportTabs::Status:
            return qs(name(pair.status));
        case ReportTabs::Total:
            return qs(errorText(pair.total.relative));
        case ReportTabs::Local:
            return pair.local ? qs(errorText(pair.local->relative)) : "–";
        case ReportTabs::Decibels:
            return !pair.local                 ? "–"
                   : pair.local->relative == 0 ? "∞"
                                               : QString::number(decibels(pair.local->relative), 'f', 1);
        case ReportTabs::Effect:
            return !pair.effect ? "–" : *pair.effect < 1e-4 ? "< 0.01%" : qs(percentText(*pair.effect));
        case ReportTabs::Precision:
            return qs(pair.precision);
        case ReportTabs::PairedBy:
            return qs(name(pair.matchedBy));
        default:
            const PairSide& side = column == ReportTabs::NodeA ? pair.a : pair.b;
            QString cell = qs(regionName(side));
            for (const FrameRecord& frame : side.frames) {
                cell += frame.iteration ? QString(" [%1]").arg(*frame.iteration) : QString();
            }
            return cell;
    }
}

QVariant sortKey(const TensorPair& pair, int row, int column) {
    switch (column) {
        case ReportTabs::Order:
            return row;
        case ReportTabs::Status:
            return -int(diffStatus(pair.status));
        // A first click puts the worst first.
        case ReportTabs::Total:
            return -pair.total.relative;
        case ReportTabs::Local:
        case ReportTabs::Decibels:
            return pair.local ? -pair.local->relative : 1.0;
        case ReportTabs::Effect:
            return -pair.effect.value_or(-1);
        default:
            return cellText(pair, row, column);
    }
}

void sayHowManyMore(QTreeWidget* list, std::size_t count) {
    if (count > mostRows) {
        addRow(list, {"", qs(groupedDigits(std::int64_t(count) - mostRows)) + " more are in the JSON report"});
    }
}

QString withCount(const char* title, std::size_t count) {
    return QString("%1 (%2)").arg(title, qs(groupedDigits(std::int64_t(count))));
}

std::unordered_map<std::string_view, std::string_view> producersByTensor(const Model& model) {
    std::unordered_map<std::string_view, std::string_view> producers;
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const ValueInfo& info : graph->values) {
            if (info.producer != noNode) {
                producers[info.name()] = graph->nodes[info.producer].name;
            }
        }
    }
    return producers;
}

}  // namespace

class ReportTabs::Pairs : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setReport(ReportPointer report) {
        beginResetModel();
        report_ = std::move(report);
        endResetModel();
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return report_ && !parent.isValid() ? int(report_->pairs.size()) : 0;
    }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : ColumnCount;
    }

    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal) {
            return {};
        }
        return role == Qt::DisplayRole   ? headings[section].title
               : role == Qt::ToolTipRole ? headings[section].meaning
                                         : QVariant();
    }

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const TensorPair& pair = report_->pairs[index.row()];
        switch (role) {
            case Qt::DisplayRole:
                return cellText(pair, index.row(), index.column());
            case Qt::UserRole:
                return sortKey(pair, index.row(), index.column());
            case Qt::DecorationRole:
                return index.column() == Status ? statusIcon(pair.status) : QVariant();
            case Qt::ToolTipRole:
                return plainToolTip(qs("A: " + pair.a.tensor + ' ' + pair.a.type + "\nB: " + pair.b.tensor + ' ' +
                                       pair.b.type + "\nRounding explains a local error of " +
                                       errorText(pair.tolerance)));
            default:
                return {};
        }
    }

private:
    ReportPointer report_;
};

ReportTabs::ReportTabs()
    : pairs_(new Pairs(this)),
      sorted_(new QSortFilterProxyModel(this)),
      table_(new QTreeView),
      changes_(listWithHint({"Change", "Node", "Details"}, "No node was added, removed or changed.")),
      unchecked_(listWithHint({"In", "Tensor"}, "Every tensor has a pair.")),
      search_(new SearchLists(this)) {
    setDocumentMode(true);
    sorted_->setSourceModel(pairs_);
    sorted_->setSortRole(Qt::UserRole);
    table_->setObjectName("pairs");
    table_->setModel(sorted_);
    table_->setRootIsDecorated(false);
    table_->setUniformRowHeights(true);
    table_->setAllColumnsShowFocus(true);
    table_->setFrameShape(QFrame::NoFrame);
    elideNamesIn(*table_, NodeA);
    elideNamesIn(*table_, NodeB);
    elideNamesIn(*changes_, 1);
    elideNamesIn(*unchecked_, 1);
    table_->sortByColumn(Order, Qt::AscendingOrder);
    table_->setSortingEnabled(true);
    table_->header()->setMinimumSectionSize(20);
    for (int column = 0; column < ColumnCount; ++column) {
        table_->setColumnWidth(column, fontMetrics().horizontalAdvance('0') * headings[column].letters);
    }
    connect(table_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& rows) {
        if (!isSelecting_ && !rows.isEmpty()) {
            emit pairChosen(sorted_->mapToSource(rows.front().topLeft()).row());
        }
    });
    changes_->setObjectName("changes");
    changes_->setColumnWidth(0, 75);
    changes_->setColumnWidth(1, 200);
    unchecked_->setObjectName("unchecked");
    unchecked_->setColumnWidth(0, 40);
    for (QTreeWidget* list : {changes_, unchecked_}) {
        connect(list, &QTreeWidget::itemSelectionChanged, this, [this, list] {
            if (const QTreeWidgetItem* row = list->selectedItems().value(0)) {
                emit nodesChosen(row->data(0, nodeInA).toString().toStdString(),
                                 row->data(0, nodeInB).toString().toStdString());
            }
        });
    }
    addTab(table_, "Pairs");
    addTab(changes_, "Changes");
    addTab(unchecked_, "Unchecked");
    addTab(search_->samples(), "Samples");
    addTab(search_->probes(), "Probes");
    connect(search_, &SearchLists::sampleChosen, this, &ReportTabs::sampleChosen);
}

void ReportTabs::setReport(const ReportPointer& report) {
    report_ = report;
    pairs_->setReport(report);
    const bool hasEffects = report && !report->precisionRanking.empty();
    table_->setColumnHidden(Effect, !hasEffects);
    table_->sortByColumn(hasEffects && report->isLossy ? Effect : Order, Qt::AscendingOrder);
    changes_->clear();
    unchecked_->clear();
    setEnabled(report != nullptr);
    setTabText(0, report ? withCount("Pairs", report->pairs.size()) : "Pairs");
    setTabText(1, report ? withCount("Changes", report->changes.size()) : "Changes");
    setTabText(
        2, report ? withCount("Unchecked", report->a.coverage.unchecked.size() + report->b.coverage.unchecked.size())
                  : "Unchecked");
    setTabVisible(1, !report || report->b.model);
    search_->setReport(report);
    const bool hasSamples = report && report->sampling;
    setTabVisible(3, hasSamples);
    setTabVisible(4, search_->probes()->topLevelItemCount() > 0);
    if (report) {
        setTabText(3, withCount("Samples", hasSamples ? report->sampling->samples.size() : 0));
        setTabText(4, withCount("Probes", report->probing.probes.size()));
    }
    setCurrentIndex(hasSamples ? 3 : report && report->pairs.empty() && report->b.model ? 1 : 0);
    if (report) {
        listChanges();
        listUnchecked();
    }
}

void ReportTabs::listChanges() {
    for (const NodeChange& change :
         std::span(report_->changes).first(std::min<std::size_t>(report_->changes.size(), mostRows))) {
        const std::string node = change.a.empty() || change.a == change.b ? change.b
                                 : change.b.empty()                       ? change.a
                                                                          : change.a + " → " + change.b;
        QTreeWidgetItem* row = addRow(changes_, {qs(name(change.kind)), qs(node),
                                                 qs(change.details.empty() ? change.op : join(change.details, "; "))});
        row->setData(0, nodeInA, qs(change.a));
        row->setData(0, nodeInB, qs(change.b));
    }
    sayHowManyMore(changes_, report_->changes.size());
}

void ReportTabs::listUnchecked() {
    for (const ComparedSide* side : {&report_->a, &report_->b}) {
        std::unordered_map<std::string_view, std::string_view> producers;
        if (side->model) {
            producers = producersByTensor(*side->model);
        }
        const bool isA = side == &report_->a;
        const std::vector<std::string>& tensors = side->coverage.unchecked;
        for (const std::string& tensor : std::span(tensors).first(std::min<std::size_t>(tensors.size(), mostRows))) {
            addRow(unchecked_, {isA ? "A" : "B", qs(tensor)})
                ->setData(0, isA ? nodeInA : nodeInB, qs(producers[tensor]));
        }
        sayHowManyMore(unchecked_, tensors.size());
    }
}

void ReportTabs::setCurrentPair(std::optional<std::size_t> pair) {
    const QScopedValueRollback quiet(isSelecting_, true);
    const QModelIndex row = pair ? sorted_->mapFromSource(pairs_->index(int(*pair), 0)) : QModelIndex();
    if (!table_->selectionModel()->isSelected(row)) {
        table_->setCurrentIndex(row);
        table_->scrollTo(row, QAbstractItemView::PositionAtCenter);
    }
}

}  // namespace graphstep

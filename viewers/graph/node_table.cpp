#include <QHeaderView>
#include <QPointer>
#include <QTableView>
#include <QTimer>
#include <algorithm>
#include <cmath>

#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_navigator.h"
#include "viewers/graph/side_views.h"
#include "viewers/names.h"

namespace graphstep {
namespace {

constexpr int nameColumn = 0;
constexpr int operatorColumn = 1;
constexpr int shapeColumn = 2;
constexpr int firstFigureColumn = 3;

Coloring figureOf(int column) {
    return Coloring(column - firstFigureColumn + firstFigure);
}

class NodeTableModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setFacts(const GraphFacts& facts) {
        beginResetModel();
        facts_ = facts;
        rows_.clear();
        if (facts.model) {
            listNodes(*facts.model);
        }
        sortRows();
        endResetModel();
    }

    [[nodiscard]] const ModelPointer& model() const { return facts_.model; }
    [[nodiscard]] GraphSelection at(int row) const { return rows_[row].node; }
    [[nodiscard]] QModelIndex indexOf(const GraphSelection& node) const {
        return index(int(std::ranges::find(rows_, node, &Row::node) - rows_.begin()), 0);
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : int(rows_.size());
    }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : firstFigureColumn + coloringCount - firstFigure;
    }

    [[nodiscard]] QVariant headerData(int column, Qt::Orientation orientation, int role) const override {
        if (role != Qt::DisplayRole || orientation != Qt::Horizontal) {
            return {};
        }
        return column >= firstFigureColumn ? toQt(name(figureOf(column)))
                                           : QStringList{tr("Node"), tr("Operator"), tr("Output")}[column];
    }

    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) {
            return {};
        }
        const bool isFigure = index.column() >= firstFigureColumn;
        if (role == Qt::TextAlignmentRole) {
            return int(Qt::AlignVCenter | (isFigure ? Qt::AlignRight : Qt::AlignLeft));
        }
        if (role != Qt::DisplayRole) {
            return {};
        }
        const GraphSelection node = at(index.row());
        const Coloring figure = figureOf(index.column());
        return toQt(isFigure ? figureText(figure, facts_.figure(figure, *node.graph, node.node))
                             : layout::shortened(cellText(node, index.column()), 200));
    }

    void sort(int column, Qt::SortOrder order) override {
        sortColumn_ = column;
        isDescending_ = order == Qt::DescendingOrder;
        setFacts(GraphFacts(facts_));
    }

private:
    struct Row {
        GraphSelection node;
        double figure = 0;  ///< The sort key is one of these two.
        std::string text;
    };

    void listNodes(const Model& model) {
        std::set<const Graph*> listed;
        for (const Graph* graph : allGraphs(model.graph)) {
            if (!listed.insert(graph).second) {
                continue;
            }
            for (NodeId id = 0; id < std::ssize(graph->nodes); ++id) {
                if (!graph->nodes[id].isConstant) {
                    rows_.push_back({GraphSelection::ofNode(graph, id)});
                }
            }
        }
    }

    [[nodiscard]] std::string cellText(const GraphSelection& selection, int column) const {
        const Node& node = selection.graph->nodes[selection.node];
        if (column != shapeColumn) {
            return column == nameColumn ? node.name : node.op;
        }
        const bool hasOutput = !node.outputs.empty() && node.outputs[0] != noValue;
        return hasOutput ? layout::shapeLabel(facts_.type(*selection.graph, node.outputs[0])) : "";
    }

    void sortRows() {
        if (sortColumn_ < 0) {
            return;
        }
        for (Row& row : rows_) {
            if (sortColumn_ >= firstFigureColumn) {
                row.figure = facts_.figure(figureOf(sortColumn_), *row.node.graph, row.node.node);
            } else {
                row.text = cellText(row.node, sortColumn_);
            }
        }
        // Nodes without the figure come last in both directions.
        const auto unknown =
            std::ranges::stable_partition(rows_, [](const Row& row) { return !std::isnan(row.figure); });
        std::stable_sort(rows_.begin(), unknown.begin(), [&](const Row& a, const Row& b) {
            const auto order = std::tie(a.figure, a.text) <=> std::tie(b.figure, b.text);
            return isDescending_ ? order > 0 : order < 0;
        });
    }

    GraphFacts facts_;
    std::vector<Row> rows_;
    int sortColumn_ = -1;
    bool isDescending_ = false;
};

class NodeTable : public QTableView {
public:
    explicit NodeTable(GraphNavigator& navigator) : navigator_(&navigator), model_(new NodeTableModel(this)) {
        setObjectName(QStringLiteral("graphNodeTable"));
        setModel(model_);
        setFrameShape(QFrame::NoFrame);
        setSelectionBehavior(QAbstractItemView::SelectRows);
        setSelectionMode(QAbstractItemView::SingleSelection);
        setAlternatingRowColors(true);
        setShowGrid(false);
        setWordWrap(false);
        setTabKeyNavigation(false);
        setTextElideMode(Qt::ElideMiddle);
        elideNamesIn(*this, nameColumn);
        setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
        verticalHeader()->hide();
        verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
        horizontalHeader()->setHighlightSections(false);
        horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
        horizontalHeader()->setSortIndicatorClearable(true);
        setSortingEnabled(true);
        for (int column = firstFigureColumn; column < model_->columnCount({}); ++column) {
            setColumnWidth(column, std::max(80, horizontalHeader()->sectionSizeHint(column)));
        }
        setColumnWidth(nameColumn, 220);
        setColumnWidth(operatorColumn, 120);
        setColumnWidth(shapeColumn, 130);
        // Holding down the step key must not sort a large table for every step.
        delay_.setSingleShot(true);
        delay_.setInterval(150);
        connect(&delay_, &QTimer::timeout, this, &NodeTable::refresh);
        connect(&navigator, &GraphNavigator::factsChanged, this, [this] {
            if (navigator_->facts().model != model_->model()) {
                refresh();
            } else if (!delay_.isActive()) {
                delay_.start();
            }
        });
        connect(&navigator, &GraphNavigator::selectionChanged, this, &NodeTable::follow);
        connect(selectionModel(), &QItemSelectionModel::selectionChanged, this, [this](const QItemSelection& rows) {
            if (!isFollowing_ && navigator_ && !rows.isEmpty()) {
                navigator_->select(model_->at(rows.front().top()));
            }
        });
    }

protected:
    void showEvent(QShowEvent* /*event*/) override { refresh(); }

private:
    void refresh() {
        model_->setFacts(navigator_ && isVisible() ? navigator_->facts() : GraphFacts());
        setAutoScroll(false);
        follow();
        setAutoScroll(true);
    }

    void follow() {
        if (navigator_) {
            isFollowing_ = true;
            setCurrentIndex(model_->indexOf(navigator_->selection()));
            isFollowing_ = false;
        }
    }

    QPointer<GraphNavigator> navigator_;
    NodeTableModel* model_;
    QTimer delay_;
    bool isFollowing_ = false;
};

}  // namespace

QWidget* makeNodeTable(GraphNavigator& navigator) {
    return new NodeTable(navigator);
}

}  // namespace graphstep

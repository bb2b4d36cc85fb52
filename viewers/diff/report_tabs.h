#pragma once

#include <QTabWidget>

#include "viewers/diff/pair_index.h"

class QSortFilterProxyModel;
class QTreeView;
class QTreeWidget;

namespace graphstep {

class SearchLists;

/// A report's lists: the sortable pairs, the added, removed and changed nodes, the tensors that have no pair, and the
/// inputs that were tried.
class ReportTabs : public QTabWidget {
    Q_OBJECT

public:
    enum Column { Order, Status, NodeA, Effect, Total, Local, Decibels, Precision, NodeB, PairedBy, ColumnCount };

    ReportTabs();

    void setReport(const ReportPointer& report);
    void setCurrentPair(std::optional<std::size_t> pair);

signals:
    void pairChosen(std::size_t pair);
    /// By name; one may be empty.
    void nodesChosen(const std::string& a, const std::string& b);

    void sampleChosen(std::optional<std::size_t> sample);

private:
    class Pairs;

    void listChanges();
    void listUnchecked();

    ReportPointer report_;
    Pairs* pairs_;
    QSortFilterProxyModel* sorted_;
    QTreeView* table_;
    QTreeWidget* changes_;
    QTreeWidget* unchecked_;
    SearchLists* search_;
    bool isSelecting_ = false;
};

}  // namespace graphstep

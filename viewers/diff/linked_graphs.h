#pragma once

#include <QSplitter>

#include "core/trace/snapshot.h"
#include "viewers/diff/pair_index.h"

class QLabel;

namespace graphstep {

class GraphPanel;

/// The graphs of A and B side by side, coloured by a report. What is selected or scrolled in one, the other follows.
class LinkedGraphs : public QSplitter {
    Q_OBJECT

public:
    LinkedGraphs();

    /// Shows one side before there is a report. A null model hides it.
    void setModel(Side side, const ModelPointer& model);
    /// Null takes the colours away.
    void setReport(const ReportPointer& report);
    void showPair(std::size_t pair);
    [[nodiscard]] const PairIndex& index() const { return *index_; }
    /// Shows where the two runs stand, and keeps the selection in view. Null shows no run.
    void setSnapshots(const std::array<SnapshotPointer, 2>& snapshots);
    /// Selects nodes by name, as the user would; an empty name selects nothing on that side.
    void chooseNodes(const std::string& a, const std::string& b);

    [[nodiscard]] GraphPanel& graph(Side side) const { return *panes_[side].graph; }

signals:
    /// The user selected something that this pair checks, or that none does. The other graph has followed.
    void pairChosen(std::optional<std::size_t> pair, const graphstep::GraphSelection& target);

private:
    struct Pane {
        QWidget* frame = nullptr;
        QLabel* title = nullptr;
        GraphPanel* graph = nullptr;
        ModelPointer model;
        QPointF center;           ///< Of the view, when it was last looked at.
        std::string centerLater;  ///< A node, for when the layout is done.
    };

    void makePane(Side side);
    void showTitle(Side side, const std::string& engine);
    void aim(Side side, const GraphSelection& target);
    void aim(Side side, const std::string& node);
    void followSelection(Side side, const GraphSelection& target);
    void followScrolling(Side side);

    std::array<Pane, 2> panes_;
    std::optional<PairIndex> index_;
    bool isSelecting_ = false;
    std::string centralNode_;  ///< Set while one scroll of the user's is being followed.
};

}  // namespace graphstep

#pragma once

#include <QTimer>
#include <optional>

#include "app/gui/shell/page.h"
#include "viewers/diff/pair_details.h"
#include "viewers/diff/pair_index.h"

class QLabel;
class QToolBar;

namespace graphstep {

struct DiffReport;
class Comparer;
class DifferenceViewer;
class Error;
class ErrorPlot;
class LinkedGraphs;
class PairInspector;
class ReportTabs;
class VerdictBanner;
class Workspace;

/// The page of the window that shows a comparison, and the current pair that its parts share.
class ComparePage : public Page {
    Q_OBJECT

public:
    explicit ComparePage(Workspace& workspace);

    [[nodiscard]] bool hasContent() const override;
    [[nodiscard]] QString title() const override;
    [[nodiscard]] Commands commands() const override;
    [[nodiscard]] NoticeBar& notices() const override { return *notices_; }
    [[nodiscard]] bool tellsItsOwnState() const override { return true; }

private:
    /// What chose a pair. Only stepping shows where the runs stand, since that moves the views.
    enum class Cause { Graph, List, Step };

    /// The parts wait for the first comparison, so that they cost the start of the program nothing.
    void makeParts();
    [[nodiscard]] QToolBar* makeToolBar();
    void connectParts();
    void begin();
    void clear();
    void showProgress();
    void showReport();
    void offerLeniency(const DiffReport& report);
    /// If `chosen` is a weight, it is shown in place of the pair's tensors.
    void showPair(std::optional<std::size_t> pair, Cause cause, const GraphSelection& chosen = {});
    void showTensors(Cause cause);
    void showDetails(const GraphSelection& chosen);
    void showWeight(const PairDetails::WeightRow* weight);
    void showFailure(const Error& error);
    /// The node that is selected on a side, or that stands for the current pair there.
    [[nodiscard]] GraphSelection subject(Side side) const;
    void debug(Side side);
    void showSample(std::optional<std::size_t> sample);
    void showCulprit(std::size_t culprit);
    void runToCulprit();
    void updateActions();
    void askToExport();

    Workspace& workspace_;
    Comparer& comparer_;
    std::optional<std::size_t> current_;
    QTimer ticker_;
    QTimer slowVisit_;

    NoticeBar* notices_;
    VerdictBanner* banner_ = nullptr;
    LinkedGraphs* graphs_ = nullptr;
    ErrorPlot* plot_ = nullptr;
    ReportTabs* tabs_ = nullptr;
    PairInspector* inspector_ = nullptr;
    DifferenceViewer* tensors_ = nullptr;
    QLabel* position_ = nullptr;
    QList<QAction*> graphMenus_;
    QAction* inputs_ = nullptr;
    QAction* counterpart_ = nullptr;
    QAction* run_ = nullptr;
    QAction* restart_ = nullptr;
    QAction* back_ = nullptr;
    QAction* step_ = nullptr;
    QAction* repair_ = nullptr;
    QAction* export_ = nullptr;
    QAction* close_ = nullptr;
};

}  // namespace graphstep

#pragma once

#include <QTimer>
#include <QWidget>
#include <optional>

class QLabel;
class QMenu;
class QToolBar;

namespace graphstep {

class Comparer;
class DifferenceViewer;
class ErrorPlot;
class LinkedGraphs;
class NoticeBar;
class ReportTabs;
class VerdictBanner;

/// The page of the window that shows a comparison, and the current pair that its parts share.
class ComparePage : public QWidget {
    Q_OBJECT

public:
    explicit ComparePage(Comparer& comparer);

    [[nodiscard]] LinkedGraphs& graphs() const { return *graphs_; }
    [[nodiscard]] NoticeBar& notices() const { return *notices_; }
    [[nodiscard]] QAction* exportAction() const { return export_; }
    /// With the commands that move through the pairs.
    void fill(QMenu* menu) const;

signals:
    void inputsRequested();
    void counterpartRequested();

private:
    /// What chose a pair. Only stepping shows where the runs stand, since that moves the views.
    enum class Cause { Graph, List, Step };

    [[nodiscard]] QToolBar* makeToolBar();
    void connectParts();
    void clear();
    void showProgress();
    void showReport();
    void showPair(std::optional<std::size_t> pair, Cause cause);
    void showCulprit(std::size_t culprit);
    void runToCulprit();
    void updateActions();
    void askToExport();

    Comparer& comparer_;
    std::optional<std::size_t> current_;
    QTimer ticker_;
    QTimer slowVisit_;

    NoticeBar* notices_;
    VerdictBanner* banner_;
    LinkedGraphs* graphs_;
    ErrorPlot* plot_;
    ReportTabs* tabs_;
    DifferenceViewer* tensors_;
    QLabel* position_;
    QAction* inputs_ = nullptr;
    QAction* counterpart_ = nullptr;
    QAction* run_ = nullptr;
    QAction* restart_ = nullptr;
    QAction* back_ = nullptr;
    QAction* step_ = nullptr;
    QAction* export_ = nullptr;
    QAction* close_ = nullptr;
};

}  // namespace graphstep

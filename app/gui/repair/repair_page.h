#pragma once

#include <QTimer>
#include <functional>

#include "app/gui/shell/page.h"
#include "core/graph/model.h"

class QToolBar;

namespace graphstep {

class GoalFields;
class GraphPanel;
class RepairCurve;
class Repairer;
class RepairTabs;
class VerdictBanner;
class Workspace;

/// The page of the window that shows a repair, over the comparison that led to it.
class RepairPage : public Page {
    Q_OBJECT

public:
    explicit RepairPage(Workspace& workspace);

    [[nodiscard]] bool hasContent() const override;
    [[nodiscard]] QString title() const override;
    [[nodiscard]] Commands commands() const override;
    [[nodiscard]] NoticeBar& notices() const override { return *notices_; }
    [[nodiscard]] bool tellsItsOwnState() const override { return true; }

private:
    /// The parts wait for the first repair, so that they cost the start of the program nothing.
    void makeParts();
    [[nodiscard]] QToolBar* makeToolBar();
    void connectParts();
    void begin();
    void clear();
    void repairAgain();
    void showProgress();
    void showReport();
    void showNodes(const std::vector<std::string>& nodes);
    void askForPath(const QString& title, const QString& filter, const QString& suffix,
                    const std::function<void(const QString&)>& write);
    void save(const QString& path);
    void exportReport(const QString& path);

    Workspace& workspace_;
    Repairer& repairer_;
    ModelPointer shownModel_;
    QTimer ticker_;

    NoticeBar* notices_;
    VerdictBanner* banner_ = nullptr;
    GoalFields* goal_ = nullptr;
    GraphPanel* graph_ = nullptr;
    RepairCurve* curve_ = nullptr;
    RepairTabs* tabs_ = nullptr;
    QAction* again_ = nullptr;
    QAction* save_ = nullptr;
    QAction* export_ = nullptr;
    QAction* close_ = nullptr;
};

}  // namespace graphstep

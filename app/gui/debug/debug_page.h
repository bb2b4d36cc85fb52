#pragma once

#include <QMainWindow>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"

namespace graphstep {

class BreakpointsPanel;
class Debugger;
class GraphPanel;
class Inspector;
class ReproducerMenu;
class RunActions;
class RunNotices;
class TensorPanel;
class WatchesPanel;

/// The page of the window that debugs one model: its graph, toolbar and docks, and the selection that they share.
class DebugPage : public QMainWindow {
    Q_OBJECT

public:
    explicit DebugPage(Debugger& debugger);

    [[nodiscard]] GraphPanel& graph() const { return *graph_; }
    [[nodiscard]] RunNotices& notices() const { return *notices_; }
    [[nodiscard]] RunActions& runActions() const { return *actions_; }
    [[nodiscard]] QList<QAction*> dockToggles() const;

    /// Selects a node or a value everywhere, and brings it into view.
    void select(const GraphSelection& target);
    void askForInputs();
    void saveLayout() const;
    void resetLayout();

signals:
    void finished(const QString& message);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void makeDocks();
    QDockWidget* makeDock(const char* name, const QString& title, QWidget* content);
    void connectActions();
    void showModel();
    void followRun(bool moved);
    /// Shows a selection of the user's in the inspector and the tensor panel.
    void inspect(const GraphSelection& target);
    void setSelection(const GraphSelection& target);
    void selectInGraph(const GraphSelection& target);
    void fillContextMenu(QMenu* menu, const GraphSelection& target);
    void watch(const GraphSelection& value);
    void explain(const GraphSelection& value);
    void askToExportTrace();
    void reveal(QWidget* docked);

    Debugger& debugger_;
    GraphSelection selection_;
    SnapshotPointer keepsSelectionAlive_;
    bool selectingInGraph_ = false;
    bool laidOut_ = false;
    std::int64_t shownCursor_ = 0;

    GraphPanel* graph_;
    RunNotices* notices_;
    RunActions* actions_;
    Inspector* inspector_;
    TensorPanel* tensor_;
    BreakpointsPanel* breakpoints_;
    WatchesPanel* watches_;
    ReproducerMenu* reproducers_;
    QDockWidget* problems_ = nullptr;
    QList<QDockWidget*> docks_;
};

}  // namespace graphstep

#pragma once

#include "app/gui/shell/page.h"
#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"

class QDockWidget;
class QMainWindow;
class QMenu;

namespace graphstep {

class BreakpointsPanel;
class Debugger;
class DockLayout;
class OutputsPanel;
class ShapeForecast;
class GraphPanel;
class Inspector;
class ReproducerMenu;
class RunActions;
class RunNotices;
class TensorPanel;
class WatchesPanel;

/// The page of the window that debugs one model: its graph, toolbar and docks, and the selection that they share.
class DebugPage : public Page {
    Q_OBJECT

public:
    explicit DebugPage(Debugger& debugger);

    [[nodiscard]] bool hasContent() const override;
    [[nodiscard]] QString title() const override;
    [[nodiscard]] Commands commands() const override;
    [[nodiscard]] NoticeBar& notices() const override;
    void saveLayout() const override;

    [[nodiscard]] GraphPanel& graph() const { return *graph_; }
    [[nodiscard]] bool isIdle() const;
    /// Selects a node or a value everywhere, and brings it into view.
    void select(const GraphSelection& target);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void makeDocks();
    void rememberGraphOptions();
    void connectActions();
    void showModel();
    void showEdits();
    void showCurrent();
    void followRun(bool moved);
    /// Shows a selection of the user's in the inspector and the tensor panel.
    void inspect(const GraphSelection& target);
    void setSelection(const GraphSelection& target);
    void selectInGraph(const GraphSelection& target);
    void fillContextMenu(QMenu* menu, const GraphSelection& target);
    void watch(const GraphSelection& value);
    void explain(const GraphSelection& value);
    void askToExportTrace();

    Debugger& debugger_;
    GraphSelection selection_;
    SnapshotPointer keepsSelectionAlive_;
    bool selectingInGraph_ = false;
    std::int64_t shownCursor_ = 0;

    QMainWindow* frame_;  ///< Only a main window can hold docks.
    DockLayout* docks_;
    QAction* resetLayout_;
    QAction* weightsFile_;
    GraphPanel* graph_;
    RunNotices* notices_;
    RunActions* actions_;
    Inspector* inspector_;
    TensorPanel* tensor_;
    BreakpointsPanel* breakpoints_;
    WatchesPanel* watches_;
    ReproducerMenu* reproducers_;
    QDockWidget* problems_ = nullptr;
    ShapeForecast* forecast_;
    OutputsPanel* outputs_ = nullptr;
    QWidget* callStack_ = nullptr;
    QWidget* edits_ = nullptr;
};

}  // namespace graphstep

#pragma once

#include <set>

#include "app/gui/shell/page.h"
#include "core/formats/table_document.h"
#include "viewers/graph/graph_selection.h"
#include "viewers/work_queue.h"

class QLabel;
class QLineEdit;
class QMenu;
class QToolBar;
class QTreeWidget;

namespace graphstep {

class GraphPanel;
class ModuleTreeView;
class Workspace;

/// The page of the window that shows a weight table, alone or audited beside its ONNX model.
class TablePage : public Page {
    Q_OBJECT

public:
    explicit TablePage(Workspace& workspace);

    [[nodiscard]] bool hasContent() const override;
    [[nodiscard]] QString title() const override;
    [[nodiscard]] Commands commands() const override;
    [[nodiscard]] NoticeBar& notices() const override { return *notices_; }
    [[nodiscard]] bool tellsItsOwnState() const override { return true; }

    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }

private:
    [[nodiscard]] QToolBar* makeToolBar();
    void followWorkspace();
    void present(TableDocument document);
    void listFindings();
    void followTree();
    void followGraph(const GraphSelection& target);
    void followFinding(int index);
    void selectRows(const std::set<std::string>& paths);
    void selectReaderOf(ValueId weight);
    void describeEntry();
    [[nodiscard]] ValueId weightOf(const TableDocument::Entry* entry) const;
    void askToExport();

    Workspace& workspace_;
    TableDocument shown_;
    bool isFollowing_ = false;  ///< While one view is made to follow another, which must not follow back.

    NoticeBar* notices_;
    QLabel* summary_;
    QLineEdit* filter_;
    ModuleTreeView* tree_;
    QLabel* details_;
    QTreeWidget* findings_;
    GraphPanel* graph_;
    QAction* choose_ = nullptr;
    QAction* diff_ = nullptr;
    QAction* export_ = nullptr;
    QAction* close_ = nullptr;
    QAction* find_;
    QMenu* graphMenu_;
    WorkQueue queue_;
};

}  // namespace graphstep

#pragma once

#include <QWidget>
#include <set>

#include "core/formats/burn/audit.h"
#include "core/formats/burn/module_tree.h"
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
class NoticeBar;

/// The page of the window that shows a Burn weight table, alone or audited beside its ONNX model.
class TablePage : public QWidget {
    Q_OBJECT

public:
    TablePage();

    /// Shows the open model alone if it is a table, and otherwise nothing.
    void setModel(const ModelPointer& model);
    /// Of the open model and the file at `path`, one is the table and the other its ONNX model.
    void audit(const ModelPointer& model, const QString& path);

    [[nodiscard]] bool isOpen() const { return shown_.table || !counterpart_.isEmpty(); }
    /// The file given to audit(); empty for a table alone.
    [[nodiscard]] const QString& counterpart() const { return counterpart_; }
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }
    [[nodiscard]] NoticeBar& notices() const { return *notices_; }
    [[nodiscard]] QAction* exportAction() const { return export_; }
    [[nodiscard]] QList<QAction*> viewActions() const;
    void fill(QMenu* menu) const;

signals:
    void counterpartRequested();
    void diffRequested(const QString& onnxPath, const QString& tablePath);
    void closeRequested();

private:
    struct Contents {
        ModelPointer table;
        ModelPointer onnx;   ///< Null for a table alone.
        ModelPointer bound;  ///< The ONNX model, with the findings on the nodes that they concern.
        burnformat::Audit audit;
        std::shared_ptr<const burnformat::ModuleTree> tree;
    };

    [[nodiscard]] static Contents examine(ModelPointer table, ModelPointer onnx);
    [[nodiscard]] QToolBar* makeToolBar();
    void present(Contents contents);
    void listFindings();
    void followTree();
    void followGraph(const GraphSelection& target);
    void followFinding(int index);
    void selectRows(const std::set<std::string>& paths);
    void selectReaderOf(ValueId weight);
    void describeEntry();
    [[nodiscard]] ValueId weightOf(const burnformat::TreeEntry* entry) const;
    void askToExport();

    Contents shown_;
    QString counterpart_;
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

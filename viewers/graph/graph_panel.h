#pragma once

#include <QList>
#include <QWidget>
#include <memory>
#include <set>
#include <string>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_facts.h"
#include "viewers/graph/graph_selection.h"

class QAction;
class QMenu;

namespace graphstep {

class GraphCanvas;

/// A model's graph with its breadcrumbs, search bar, overview map, legend and layout progress.
/// No call waits for layout: what cannot be shown yet is shown as soon as it is laid out.
class GraphPanel : public QWidget {
    Q_OBJECT

public:
    explicit GraphPanel(QWidget* parent = nullptr);
    ~GraphPanel() override;

    /// Shows the model's main graph and marks the nodes that have diagnostics. Null clears the panel.
    /// Forgets the snapshot, the comparison and the selection, but not the breakpoints.
    void setModel(ModelPointer model);
    /// Shows a run at its cursor, opening the bodies and groups around the node where it stopped. Null ends the run.
    void setSnapshot(SnapshotPointer snapshot);
    void setBreakpoints(const std::set<std::string>& nodeNames);
    /// Colours nodes by how they compare with another model. Empty ends the comparison.
    void setComparison(NodeComparisons comparison);
    void setColoring(Coloring coloring);
    /// Labels the edges that no run has reached. May be null.
    void setKnownTypes(KnownTypesPointer types);
    /// Marks the values that the user has changed.
    void setEdited(std::unordered_set<const ValueInfo*> values);
    /// Marks the nodes that a repair takes, and lets the others fade.
    void setWidened(std::set<std::string> nodeNames);

    [[nodiscard]] GraphSelection selection() const;
    /// Selects it, opens what hides it and brings it into view. Emits selectionChanged() if the selection changes.
    void select(const GraphSelection& selection);
    /// The same for the node of that name; false if there is none.
    bool selectNode(const std::string& nodeName);
    /// Opens what hides it and brings it into view, without selecting it.
    void reveal(const GraphSelection& target);
    /// Centres the node, or the collapsed group that holds it. Selects nothing and emits no centralNodeChanged().
    void centerOnNode(const std::string& nodeName);

    /// For a View menu, separators and submenus included. Each has an objectName; their shortcuts are Ctrl+F, Ctrl++,
    /// Ctrl+-, Ctrl+0, Ctrl+1, Ctrl+[, Ctrl+], Alt+Left, Alt+Right, Alt+Up and Ctrl+M.
    [[nodiscard]] QList<QAction*> viewActions() const;
    /// For a File menu: asks for a path, then does what exportGraph() does on another thread.
    [[nodiscard]] QAction* exportAction() const;
    /// Writes what is shown as SVG, PNG, PDF, DOT or JSON, by the path's extension. Throws Error.
    void exportGraph(const QString& path) const;

    /// Side widgets, made on the first call. Whoever docks them owns them.
    [[nodiscard]] QWidget* outline();
    [[nodiscard]] QWidget* nodeTable();

    [[nodiscard]] GraphCanvas* canvas() const;
    [[nodiscard]] bool isLayingOut() const;

signals:
    void selectionChanged(const graphstep::GraphSelection& selection);
    /// A double click or Enter on a node or value that has nothing to open.
    void activated(const graphstep::GraphSelection& selection);
    /// The user clicked the margin of a node. The panel changes nothing until setBreakpoints().
    void breakpointToggled(const QString& nodeName);
    /// `menu` is about to be shown for `target`, which may be empty. Add to it from a direct connection; the panel's
    /// own items follow.
    void contextMenuOpening(QMenu* menu, const graphstep::GraphSelection& target);
    /// The user has scrolled, and another node is now the nearest to the centre of the view.
    void centralNodeChanged(const QString& nodeName);
    void layoutFinished();
    void exportStarted();
    void exported(const QString& path);

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace graphstep

#pragma once

#include <QObject>
#include <unordered_map>

#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/layout_runner.h"

namespace graphstep {

/// Where the user is in a model: the graph shown, its open scopes, the selection and the way back.
/// It has the canvas show that, asking for a layout whenever one is needed.
class GraphNavigator : public QObject {
    Q_OBJECT

public:
    /// One graph of the model, as it was last shown.
    struct Level {
        std::shared_ptr<const Graph> graph;
        const Graph* parent = nullptr;
        NodeId owner = noNode;
        std::string role;
        layout::ViewOptions options;
        layout::DiagramPointer diagram;
        std::optional<Camera> camera;
    };

    /// How far to go to show something.
    enum class Effort : std::uint8_t { KeepInView, Center, CenterWithoutOpening };

    GraphNavigator(GraphFacts& facts, GraphCanvas& canvas);

    void setModel(ModelPointer model);
    void setSnapshot(SnapshotPointer snapshot);
    /// Call after changing the facts.
    void updateMarks();
    void setColoring(Coloring coloring);
    void setFound(std::vector<GraphSelection> found);
    /// Takes the switches that hold for every graph; `open` and `focus` are ignored.
    void setSwitches(const layout::ViewOptions& switches);

    [[nodiscard]] const GraphFacts& facts() const { return facts_; }
    [[nodiscard]] Coloring coloring() const { return coloring_; }
    [[nodiscard]] const layout::DiagramPointer& diagram() const { return canvas_.diagram(); }
    /// From the main graph down to the one that is shown.
    [[nodiscard]] std::vector<const Level*> path() const;
    [[nodiscard]] GraphSelection findNode(const std::string& nodeName) const;
    [[nodiscard]] layout::LayoutProgress* progress() const { return runner_.progress(); }
    /// Goes back to the last picture or, if there is none, finishes with a simple layout.
    void cancelLayout();

    [[nodiscard]] GraphSelection selection() const { return selection_; }
    /// The highlighted box, which may be a group.
    [[nodiscard]] layout::BoxId selectedBox() const { return canvas_.highlight().box; }
    /// Selects without moving the view. `box` says which of the boxes of a value is meant, or which group.
    void pick(const GraphSelection& selection, layout::BoxId box = layout::noBox);
    void pickAndShow(layout::BoxId box);
    void select(const GraphSelection& selection);
    void reveal(const GraphSelection& target, Effort effort = Effort::KeepInView);

    void revealScope(layout::ScopeId scope);
    void setScopeOpen(layout::ScopeId scope, bool open, bool withChildren = false);
    void enterBody(NodeId owner, int body);
    /// Leaves bodies until `graph`, one of path(), is shown.
    void ascendTo(const Graph* graph);
    void ascend();
    /// Draws only the nodes within `radius` links of `node`; noNode draws everything again.
    void focusOn(NodeId node, int radius = 2);

    [[nodiscard]] bool canGoBack() const { return !earlier_.empty(); }
    [[nodiscard]] bool canGoForward() const { return !later_.empty(); }
    void goBack() { travel(earlier_, later_); }
    void goForward() { travel(later_, earlier_); }

signals:
    void selectionChanged(const graphstep::GraphSelection& selection);
    /// The graph, the diagram, the selection or the history.
    void placeChanged();
    void factsChanged();
    void layoutStarted();
    void layoutFinished();

private:
    struct Place {
        const Graph* graph = nullptr;
        GraphSelection selection;
        Camera camera;
    };
    struct Goal {
        GraphSelection target;
        Effort effort = Effort::KeepInView;
    };

    void addLevels(const std::shared_ptr<const Graph>& graph, const Graph* parent, NodeId owner,
                   const std::string& role);
    [[nodiscard]] bool isCurrent() const;
    [[nodiscard]] layout::BoxId boxOf(const GraphSelection& target) const;
    /// From afar, showing something means coming close to it.
    [[nodiscard]] Effort effortToRead() const;
    void switchTo(const Graph* graph);
    void refresh();
    void openWayToGoal(Level& level) const;
    void adopt(const layout::DiagramPointer& diagram);
    void present(Level& level);
    void reachGoal();
    void setSelection(const GraphSelection& selection, layout::BoxId box);
    void highlight(layout::BoxId box);
    void remember();
    void travel(std::vector<Place>& from, std::vector<Place>& to);

    GraphFacts& facts_;
    GraphCanvas& canvas_;
    std::unordered_map<const Graph*, Level> levels_;
    const Graph* shown_ = nullptr;
    layout::ViewOptions switches_;
    Coloring coloring_ = Coloring::Operator;
    std::vector<GraphSelection> found_;
    GraphSelection selection_;
    std::optional<Goal> goal_;  ///< To be shown once the layout allows.
    NodeId anchor_ = noNode;    ///< Stays at its place on the screen when the next layout arrives.
    std::vector<Place> earlier_;
    std::vector<Place> later_;
    LayoutRunner runner_;
};

}  // namespace graphstep

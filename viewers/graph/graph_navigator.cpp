#include "viewers/graph/graph_navigator.h"

#include <algorithm>

#include "core/base/limits.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/scope_names.h"

namespace graphstep {
namespace {

using namespace layout;

constexpr std::size_t longestHistory = 200;

/// The node whose box shows `target`: itself, a value's producer, or the consumer that either is folded into.
NodeId hostNode(const Diagram& diagram, const GraphSelection& target) {
    const Graph& graph = *diagram.graph;
    NodeId node = target.node;
    if (target.isValue()) {
        const ValueInfo& value = graph.value(target.value);
        node =
            value.producer == noNode && value.weight && !value.consumers.empty() ? value.consumers[0] : value.producer;
    }
    while (node != noNode && diagram.structure->roles[node] == NodeRole::Constant) {
        NodeId later = noNode;
        for (const ValueId output : graph.nodes[node].outputs) {
            if (output != noValue && later == noNode && !graph.value(output).consumers.empty()) {
                later = graph.value(output).consumers[0];
            }
        }
        if (later <= node) {
            break;
        }
        node = later;
    }
    return node;
}

}  // namespace

GraphNavigator::GraphNavigator(GraphFacts& facts, GraphCanvas& canvas) : facts_(facts), canvas_(canvas) {
    connect(&runner_, &LayoutRunner::finished, this, &GraphNavigator::adopt);
    connect(&runner_, &LayoutRunner::failed, this, [this](const QString& message) {
        canvas_.setDiagram(nullptr, {});
        canvas_.setPlaceholder(tr("The graph cannot be drawn: %1").arg(message));
        emit placeChanged();
        emit layoutFinished();
    });
}

void GraphNavigator::addLevels(const std::shared_ptr<const Graph>& graph, const Graph* parent, NodeId owner,
                               const std::string& role) {
    if (!levels_.try_emplace(graph.get(), Level{graph, parent, owner, role, {.startsAsOutline = true}}).second) {
        return;
    }
    for (NodeId id = 0; id < std::ssize(graph->nodes); ++id) {
        for (const Body& body : graph->nodes[id].bodies) {
            addLevels(body.graph, graph.get(), id, body.role);
        }
    }
}

void GraphNavigator::setModel(ModelPointer model) {
    runner_.cancel();
    canvas_.setDiagram(nullptr, {});
    canvas_.setPlaceholder({});
    levels_.clear();
    found_.clear();
    earlier_.clear();
    later_.clear();
    goal_.reset();
    anchor_ = noNode;
    shown_ = nullptr;
    facts_.setModel(std::move(model));
    if (facts_.model) {
        shown_ = &facts_.model->graph;
        addLevels({facts_.model, shown_}, nullptr, noNode, {});
    }
    emit factsChanged();
    setSelection({}, noBox);
    refresh();
}

void GraphNavigator::setSnapshot(SnapshotPointer snapshot) {
    if (snapshot && snapshot->model != facts_.model) {
        return;
    }
    const SnapshotPointer before = std::exchange(facts_.snapshot, std::move(snapshot));
    updateMarks();
    const Snapshot* now = facts_.snapshot.get();
    if (now == nullptr) {
        return;
    }
    for (std::size_t depth = 1; depth < now->stack.size(); ++depth) {
        const StackFrame& frame = now->stack[depth];
        const Graph* parent = now->stack[depth - 1].graph;
        const auto owner = NodeId(frame.owner - parent->nodes.data());
        const auto made = std::ranges::find(now->expansions, frame.graph, &std::shared_ptr<const Graph>::get);
        if (made != now->expansions.end()) {
            addLevels(*made, parent, owner, frame.role);
        }
        // Several nodes may call one function; the breadcrumbs follow the call that is running.
        if (const auto level = levels_.find(frame.graph); level != levels_.end()) {
            level->second.parent = parent;
            level->second.owner = owner;
        }
    }
    if (before && before->cursor == now->cursor && before->current() == now->current() &&
        before->stop.reason == now->stop.reason) {
        return;
    }
    const StackFrame& top = now->stack.back();
    if (const GraphSelection blamed = blamesNode(now->stop) ? findNode(now->stop.node) : GraphSelection();
        !blamed.isEmpty()) {
        reveal(blamed, effortToRead());
    } else if (now->stop.reason == StopReason::Start && shown_ == top.graph &&
               (!before || before->stop.reason == StopReason::Start)) {
        return;  // Choosing inputs is no reason to leave the outline.
    } else if (top.node != nullptr) {
        reveal(GraphSelection::ofNode(top.graph, NodeId(top.node - top.graph->nodes.data())), effortToRead());
    } else if (top.graph != shown_ && levels_.contains(top.graph)) {
        switchTo(top.graph);
        refresh();
    }
}

void GraphNavigator::updateMarks() {
    if (diagram()) {
        canvas_.setMarks(markDiagram(*diagram(), facts_, coloring_, found_));
    }
    emit factsChanged();
}

void GraphNavigator::setColoring(Coloring coloring) {
    coloring_ = coloring;
    updateMarks();
}

void GraphNavigator::setFound(std::vector<GraphSelection> found) {
    found_ = std::move(found);
    updateMarks();
}

void GraphNavigator::setSwitches(const ViewOptions& switches) {
    switches_ = switches;
    refresh();
}

std::vector<const GraphNavigator::Level*> GraphNavigator::path() const {
    std::vector<const Level*> levels;
    for (const Graph* graph = shown_; levels_.contains(graph) && levels.size() <= 4 * limits::bodyNesting;) {
        levels.insert(levels.begin(), &levels_.at(graph));
        graph = levels.front()->parent;
    }
    return levels;
}

GraphSelection GraphNavigator::findNode(const std::string& nodeName) const {
    std::vector<const Graph*> nearby{shown_};
    if (facts_.snapshot) {
        std::ranges::transform(facts_.snapshot->stack, std::back_inserter(nearby), &StackFrame::graph);
    }
    for (const Graph* graph : nearby) {
        const auto level = levels_.find(graph);
        if (level != levels_.end() && level->second.diagram) {
            if (const NodeId node = level->second.diagram->structure->find(nodeName); node != noNode) {
                return GraphSelection::ofNode(graph, node);
            }
        }
    }
    for (const auto& [graph, level] : levels_) {
        if (const auto node = std::ranges::find(graph->nodes, nodeName, &Node::name); node != graph->nodes.end()) {
            return GraphSelection::ofNode(graph, NodeId(node - graph->nodes.begin()));
        }
    }
    return {};
}

void GraphNavigator::cancelLayout() {
    if (progress() == nullptr) {
        return;
    }
    Level& level = levels_.at(shown_);
    const auto switchesOf = [](const ViewOptions& options) {
        return std::tuple(options.foldShapeArithmetic, options.showNames, options.showAttributes);
    };
    if (!level.diagram || switchesOf(level.diagram->options) != switchesOf(switches_)) {
        progress()->hurry = true;
        return;
    }
    level.options = level.diagram->options;
    goal_.reset();
    refresh();
}

// Layout

bool GraphNavigator::isCurrent() const {
    return diagram() && diagram()->graph.get() == shown_;
}

BoxId GraphNavigator::boxOf(const GraphSelection& target) const {
    if (!diagram() || diagram()->graph.get() != target.graph) {
        return noBox;
    }
    return target.isNode() ? diagram()->boxOfNode[target.node] : diagram()->boxOfValue[target.value];
}

void GraphNavigator::switchTo(const Graph* graph) {
    if (graph == shown_) {
        return;
    }
    if (isCurrent()) {
        levels_.at(shown_).camera = canvas_.camera();
    }
    shown_ = graph;
    anchor_ = noNode;
    goal_.reset();
    canvas_.setDiagram(nullptr, {});
}

void GraphNavigator::openWayToGoal(Level& level) const {
    if (!goal_ || !level.diagram || goal_->effort == Effort::CenterWithoutOpening) {
        return;
    }
    const GraphSelection& target = goal_->target;
    const Diagram& last = *level.diagram;
    if (level.options.focus == last.options.focus &&
        (target.isNode() ? last.boxOfNode[target.node] : last.boxOfValue[target.value]) == noBox) {
        level.options.focus = noNode;
    }
    const GraphStructure& structure = *last.structure;
    const NodeId node = hostNode(last, target);
    for (ScopeId scope = node != noNode ? structure.scopeOf[node] : rootScope; scope != rootScope;
         scope = structure.scopes[scope].parent) {
        level.options.open[scope] = true;
    }
}

void GraphNavigator::refresh() {
    if (shown_ == nullptr) {
        return;
    }
    Level& level = levels_.at(shown_);
    level.options.foldShapeArithmetic = switches_.foldShapeArithmetic;
    level.options.showNames = switches_.showNames;
    level.options.showAttributes = switches_.showAttributes;
    openWayToGoal(level);
    if (level.diagram && level.diagram != diagram()) {
        present(level);
    }
    const bool wasBusy = progress() != nullptr;
    if (level.diagram && level.diagram->options == level.options) {
        runner_.cancel();
        anchor_ = noNode;
        reachGoal();
        if (wasBusy) {
            emit layoutFinished();
        }
    } else {
        runner_.start(level.graph, level.diagram ? level.diagram->structure : nullptr, level.options);
        emit layoutStarted();
    }
    emit placeChanged();
}

void GraphNavigator::adopt(const DiagramPointer& diagram) {
    Level& level = levels_.at(diagram->graph.get());
    level.diagram = diagram;
    level.options = diagram->options;
    refresh();
    if (progress() == nullptr) {
        emit layoutFinished();
    }
}

void GraphNavigator::present(Level& level) {
    const DiagramPointer before = diagram();
    const Diagram& after = *level.diagram;
    const bool groupWasPicked = selection_.isEmpty() && selectedBox() != noBox;
    const bool hasOwnAnchor = anchor_ != noNode;
    Camera camera = canvas_.camera();
    if (before && anchor_ == noNode) {
        const bool seesSelection =
            selectedBox() != noBox && canvas_.visibleArea().intersects(toQt(before->boxes[selectedBox()].rect));
        anchor_ = leadingNode(*before, seesSelection ? selectedBox() : noBox);
        anchor_ = anchor_ != noNode ? anchor_ : leadingNode(*before, nearestBox(*before, camera.center));
    }
    canvas_.setDiagram(level.diagram, markDiagram(after, facts_, coloring_, found_));
    const BoxId anchored = before && anchor_ != noNode ? after.boxOfNode[anchor_] : noBox;
    if (before && !hasOwnAnchor && !goal_ && canvas_.showsWhole()) {
        canvas_.zoomToFit();
    } else if (anchored != noBox && before->boxOfNode[anchor_] != noBox) {
        const Rect& from = before->boxes[before->boxOfNode[anchor_]].rect;
        const Rect& to = after.boxes[anchored].rect;
        camera.center += QPointF(to.center().x - from.center().x, to.y - from.y);
        // A scope that the user opens from afar is one that they want to read.
        if (hasOwnAnchor && after.boxes[anchored].kind == BoxKind::Node && camera.zoom < smallestReadableZoom) {
            camera = {toQt(to.center()), 1};
        }
        canvas_.setCamera(camera);
        if (!canvas_.visibleArea().intersects(toQt(to))) {
            canvas_.ensureVisible(toQt(to));
        }
    } else if (!before && level.camera) {
        canvas_.setCamera(*level.camera);
    } else {
        canvas_.showStart();
    }
    highlight(groupWasPicked && anchored != noBox && after.boxes[anchored].kind == BoxKind::Group ? anchored : noBox);
}

void GraphNavigator::reachGoal() {
    const std::optional<Goal> goal = std::exchange(goal_, std::nullopt);
    const BoxId box = goal ? boxOf(goal->target) : noBox;
    if (box == noBox) {
        return;
    }
    const QRectF area = toQt(diagram()->boxes[box].rect);
    const double zoom = canvas_.camera().zoom;
    if (goal->effort == Effort::KeepInView) {
        canvas_.ensureVisible(area);
    } else {
        canvas_.setCamera({area.center(), goal->effort == Effort::Center && zoom < smallestReadableZoom ? 1 : zoom});
    }
}

// Selection

void GraphNavigator::highlight(BoxId box) {
    if (!diagram()) {
        return;
    }
    const bool isHere = selection_.graph == diagram()->graph.get();
    ValueId value = isHere ? selection_.value : noValue;
    if (isHere && selection_.isNode()) {
        box = boxOf(selection_);
        const Node& node = selection_.graph->nodes[selection_.node];
        if (box != noBox && diagram()->boxes[box].node != selection_.node && !node.outputs.empty()) {
            value = node.outputs[0];
        }
    } else if (isHere && box == noBox && boxOf(selection_) != noBox &&
               diagram()->boxes[boxOf(selection_)].value == value) {
        box = boxOf(selection_);
    }
    canvas_.setHighlight(Highlight::of(*diagram(), box, value));
}

void GraphNavigator::setSelection(const GraphSelection& selection, BoxId box) {
    const bool changes = std::exchange(selection_, selection) != selection;
    highlight(box);
    emit placeChanged();
    if (changes) {
        emit selectionChanged(GraphSelection(selection));
    }
}

void GraphNavigator::pick(const GraphSelection& selection, BoxId box) {
    if (selection != selection_ && !selection_.isEmpty()) {
        remember();
    }
    setSelection(selection, box);
}

void GraphNavigator::pickAndShow(BoxId box) {
    if (box != noBox) {
        const DiagramPointer shown = diagram();
        remember();
        canvas_.ensureVisible(toQt(shown->boxes[box].rect));
        setSelection(selectionOf(*shown, box), box);
    }
}

GraphNavigator::Effort GraphNavigator::effortToRead() const {
    // A graph that is still being laid out may open from afar.
    return !diagram() || canvas_.camera().zoom < smallestReadableZoom ? Effort::Center : Effort::KeepInView;
}

void GraphNavigator::select(const GraphSelection& selection) {
    if (selection != selection_) {
        remember();
    }
    reveal(selection, effortToRead());
    setSelection(selection.isNode() || selection.isValue() ? selection : GraphSelection(), noBox);
}

void GraphNavigator::reveal(const GraphSelection& target, Effort effort) {
    if (levels_.contains(target.graph) && (target.isNode() || target.isValue())) {
        switchTo(target.graph);
        goal_ = {target, effort};
        refresh();
    }
}

// Scopes, bodies and focus

void GraphNavigator::revealScope(ScopeId scope) {
    if (!isCurrent()) {
        return;
    }
    remember();
    const std::vector<Scope>& scopes = diagram()->structure->scopes;
    ViewOptions& options = levels_.at(shown_).options;
    options.focus = noNode;
    for (ScopeId above = scopes[scope].parent; above > rootScope; above = scopes[above].parent) {
        options.open[above] = true;
    }
    reveal(GraphSelection::ofNode(shown_, scopes[scope].firstNode), Effort::CenterWithoutOpening);
}

void GraphNavigator::setScopeOpen(ScopeId scope, bool open, bool withChildren) {
    if (!isCurrent()) {
        return;
    }
    const GraphStructure& structure = *diagram()->structure;
    ViewOptions& options = levels_.at(shown_).options;
    const std::vector<bool> outline = structure.outline();
    for (ScopeId id = std::max(scope, 1); id < std::ssize(structure.scopes); ++id) {
        if (id == scope || (withChildren && structure.commonScope(id, scope) == scope)) {
            // Collapsing everything leaves the model's outline, not one box.
            options.open[id] = open || (scope == rootScope && outline[id]);
        }
    }
    options.focus = noNode;
    anchor_ = scope != rootScope ? structure.scopes[scope].firstNode : noNode;
    goal_.reset();
    refresh();
}

void GraphNavigator::enterBody(NodeId owner, int body) {
    remember();
    const Graph* graph = shown_->nodes[owner].bodies[body].graph.get();
    Level& level = levels_.at(graph);
    level.parent = shown_;
    level.owner = owner;
    switchTo(graph);
    refresh();
}

void GraphNavigator::ascendTo(const Graph* graph) {
    for (const Level* level : path()) {
        if (level->parent == graph && graph != nullptr) {
            remember();
            reveal(GraphSelection::ofNode(graph, level->owner));
            return;
        }
    }
}

void GraphNavigator::ascend() {
    if (shown_ != nullptr) {
        ascendTo(levels_.at(shown_).parent);
    }
}

void GraphNavigator::focusOn(NodeId node, int radius) {
    if (shown_ == nullptr) {
        return;
    }
    ViewOptions& options = levels_.at(shown_).options;
    const NodeId central = node != noNode ? node : options.focus;
    options.focus = node;
    options.focusRadius = radius;
    reveal(GraphSelection::ofNode(shown_, central), Effort::Center);
}

// History

void GraphNavigator::remember() {
    if (!isCurrent()) {
        return;
    }
    if (earlier_.size() == longestHistory) {
        earlier_.erase(earlier_.begin());
    }
    earlier_.push_back({shown_, selection_, canvas_.camera()});
    later_.clear();
}

void GraphNavigator::travel(std::vector<Place>& from, std::vector<Place>& to) {
    if (from.empty()) {
        return;
    }
    const Place place = from.back();
    from.pop_back();
    to.push_back({shown_, selection_, canvas_.camera()});
    switchTo(place.graph);
    levels_.at(shown_).camera = place.camera;
    canvas_.setCamera(place.camera);
    goal_.reset();
    if (place.selection.graph == shown_) {
        goal_ = {place.selection};
    }
    refresh();
    setSelection(place.selection, noBox);
}

}  // namespace graphstep

#include "viewers/diff/linked_graphs.h"

#include <QAction>
#include <QBoxLayout>
#include <QLabel>
#include <QScopedValueRollback>
#include <QToolButton>

#include "core/base/files.h"
#include "core/layout/graph_structure.h"
#include "viewers/graph/graph_canvas.h"
#include "viewers/graph/graph_panel.h"
#include "viewers/widgets.h"

namespace graphstep {

namespace {

bool blamesShapeArithmetic(const Model& model, const NodeComparisons& colours) {
    for (const Graph* graph : allGraphs(model.graph)) {
        const std::vector<layout::NodeRole> roles = layout::findRoles(*graph);
        for (std::size_t id = 0; id < roles.size(); ++id) {
            const auto found =
                roles[id] == layout::NodeRole::ShapeArithmetic ? colours.find(graph->nodes[id].name) : colours.end();
            if (found != colours.end() && found->second.status == DiffStatus::Culprit) {
                return true;
            }
        }
    }
    return false;
}

}  // namespace

LinkedGraphs::LinkedGraphs() {
    setChildrenCollapsible(false);
    setHandleWidth(6);
    for (const Side side : bothSides) {
        makePane(side);
    }
}

void LinkedGraphs::makePane(Side side) {
    Pane& pane = panes_[side];
    pane = {new QWidget, new QLabel, new GraphPanel};
    pane.title->setTextFormat(Qt::RichText);
    pane.title->setContentsMargins(8, 5, 8, 0);
    pane.title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    pane.graph->setObjectName(side == SideA ? "graphA" : "graphB");
    pane.graph->findChild<QAction*>("graphOverview")->setChecked(false);
    for (QAction* action : pane.graph->viewActions()) {
        action->setShortcutContext(Qt::WidgetWithChildrenShortcut);
    }
    // Half a window has no room for these beside the breadcrumbs; their keys and the View menu remain.
    const QStringList spared{"graphBack", "graphForward", "graphZoomIn", "graphZoomOut"};
    for (QToolButton* button : pane.graph->findChildren<QToolButton*>()) {
        if (button->defaultAction() != nullptr && spared.contains(button->defaultAction()->objectName())) {
            button->hide();
        }
    }
    auto* column = new QVBoxLayout(pane.frame);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(pane.title);
    column->addWidget(pane.graph, 1);
    addWidget(pane.frame);
    setStretchFactor(side, 1);

    connect(pane.graph, &GraphPanel::selectionChanged, this,
            [this, side](const GraphSelection& target) { followSelection(side, target); });
    connect(pane.graph, &GraphPanel::centralNodeChanged, this,
            [this](const QString& node) { centralNode_ = node.toStdString(); });
    connect(pane.graph->canvas(), &GraphCanvas::scrolledByUser, this, [this, side] { followScrolling(side); });
    connect(pane.graph, &GraphPanel::layoutFinished, this, [&pane] {
        if (!pane.centerLater.empty()) {
            pane.graph->centerOnNode(std::exchange(pane.centerLater, {}));
        }
        pane.center = pane.graph->canvas()->camera().center;
    });
}

void LinkedGraphs::setModel(Side side, const ModelPointer& model) {
    Pane& pane = panes_[side];
    pane.frame->setHidden(!model);
    if (std::exchange(pane.model, model) == model) {
        return;
    }
    const QScopedValueRollback quiet(isSelecting_, true);
    pane.centerLater.clear();
    pane.graph->setModel(model);
    if (model) {
        showTitle(side, {});
        pane.title->setToolTip(plainToolTip(qs(model->path)));
        setSizes({width(), width()});
    }
}

void LinkedGraphs::showTitle(Side side, const std::string& engine) {
    if (const Pane& pane = panes_[side]; pane.model) {
        const QString title = qs(fileName(pane.model->path) + (engine.empty() ? "" : " on " + engine));
        pane.title->setText(QString("<b>%1</b>&nbsp;&nbsp; %2").arg(side == SideA ? "A" : "B", title.toHtmlEscaped()));
    }
}

void LinkedGraphs::setReport(const ReportPointer& report) {
    index_.reset();
    if (report) {
        setModel(SideA, report->a.model);
        setModel(SideB, report->b.model);
        index_.emplace(report);
    }
    setSnapshots({});
    for (const Side side : bothSides) {
        showTitle(side, report ? (side == SideA ? report->a : report->b).engine : "");
        aim(side, GraphSelection());
        graph(side).setComparison(index_ ? index_->colours(side) : NodeComparisons());
        if (report && report->isLossy && !report->precisionRanking.empty()) {
            graph(side).setColoring(Coloring::Effect);
        }
        // Folded, a culprit would lend its colour to the node that holds it.
        if (report && panes_[side].model && blamesShapeArithmetic(*panes_[side].model, index_->colours(side))) {
            graph(side).findChild<QAction*>("graphFoldShapes")->setChecked(false);
        }
    }
}

void LinkedGraphs::aim(Side side, const GraphSelection& target) {
    Pane& pane = panes_[side];
    if (!pane.model) {
        return;
    }
    const QScopedValueRollback quiet(isSelecting_, true);
    pane.graph->select(target);
    pane.centerLater = target.isNode() ? target.graph->nodes[target.node].name : std::string();
    if (target.isNode() && !pane.graph->isLayingOut()) {
        pane.graph->centerOnNode(std::exchange(pane.centerLater, {}));
    }
    pane.center = pane.graph->canvas()->camera().center;
}

void LinkedGraphs::aim(Side side, const std::string& node) {
    const NodeLocation found = panes_[side].model ? findNode(*panes_[side].model, node) : NodeLocation();
    aim(side, found.node != nullptr
                  ? GraphSelection::ofNode(found.graph, NodeId(found.node - found.graph->nodes.data()))
                  : GraphSelection());
}

void LinkedGraphs::showPair(std::size_t pair) {
    for (const Side side : bothSides) {
        aim(side, index_->subjectOf(side, pair));
    }
}

void LinkedGraphs::chooseNodes(const std::string& a, const std::string& b) {
    aim(SideA, a);
    aim(SideB, b);
    const Side side = a.empty() ? SideB : SideA;
    emit pairChosen(index_->pairOf(side, graph(side).selection()), graph(side).selection());
}

void LinkedGraphs::setSnapshots(const std::array<SnapshotPointer, 2>& snapshots) {
    for (const Side side : bothSides) {
        graph(side).setSnapshot(snapshots[side]);
        if (snapshots[side]) {
            aim(side, graph(side).selection());
        }
    }
}

void LinkedGraphs::followSelection(Side side, const GraphSelection& target) {
    if (isSelecting_ || !index_) {
        return;
    }
    const std::optional<std::size_t> pair = index_->pairOf(side, target);
    if (pair) {
        aim(opposite(side), index_->subjectOf(opposite(side), *pair));
    } else {
        aim(opposite(side), target.isNode() ? index_->partnerOf(side, target.graph->nodes[target.node].name) : "");
    }
    emit pairChosen(pair, target);
}

void LinkedGraphs::followScrolling(Side side) {
    Pane& other = panes_[opposite(side)];
    const Camera camera = graph(side).canvas()->camera();
    const QPointF moved = camera.center - std::exchange(panes_[side].center, camera.center);
    const std::string central = std::exchange(centralNode_, {});
    if (!index_ || !other.model) {
        return;
    }
    // The other moves along smoothly, and catches up whenever a new node is in the middle.
    GraphCanvas& follower = *other.graph->canvas();
    follower.setCamera({follower.camera().center + moved, camera.zoom});
    if (const std::string partner = central.empty() ? central : index_->partnerOf(side, central); !partner.empty()) {
        other.graph->centerOnNode(partner);
    }
    other.center = follower.camera().center;
}

}  // namespace graphstep

#include "viewers/graph/graph_actions.h"

#include <QActionGroup>
#include <QLineEdit>
#include <QMenu>

#include "viewers/graph/canvas_overlays.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_navigator.h"

namespace graphstep {

template <typename Slot>
QAction* GraphActions::add(const char* suffix, const QString& label, const char* keys, Slot slot) {
    auto* action = new QAction(label, this);
    action->setObjectName(QStringLiteral("graph") + suffix);
    action->setShortcuts(QKeySequence::listFromString(keys));
    connect(action, &QAction::triggered, this, slot);
    all_ << action;
    return action;
}

GraphActions::GraphActions(GraphNavigator& navigator, GraphCanvas& canvas, QLineEdit& search, QWidget& overview,
                           Legend& legend, QWidget* panel)
    : QObject(panel), navigator_(navigator), colorings_(new QActionGroup(this)) {
    add("Find", tr("&Find"), "Ctrl+F", [&search] {
        search.setFocus();
        search.selectAll();
    });
    add("Back", tr("&Back"), "Alt+Left", [this] { navigator_.goBack(); });
    add("Forward", tr("For&ward"), "Alt+Right", [this] { navigator_.goForward(); });
    add("Ascend", tr("Enclosing &Graph"), "Alt+Up", [this] { navigator_.ascend(); });
    addSeparator();
    add("ZoomIn", tr("Zoom &In"), "Ctrl++; Ctrl+=", [&canvas] { canvas.zoomBy(1.25); });
    add("ZoomOut", tr("Zoom &Out"), "Ctrl+-", [&canvas] { canvas.zoomBy(0.8); });
    add("ActualSize", tr("&Actual Size"), "Ctrl+1", [&canvas] { canvas.zoomBy(1 / canvas.camera().zoom); });
    add("Fit", tr("Fi&t to Window"), "Ctrl+0", [&canvas] { canvas.zoomToFit(); });
    addSeparator();
    add("ExpandAll", tr("&Expand All"), "Ctrl+]", [this] { navigator_.setScopeOpen(layout::rootScope, true, true); });
    add("CollapseAll", tr("&Collapse All"), "Ctrl+[",
        [this] { navigator_.setScopeOpen(layout::rootScope, false, true); });
    add("Focus", tr("Only the Selection's Neighbour&hood"), "", [this](bool on) {
        navigator_.focusOn(on ? navigator_.selection().node : noNode);
    })->setCheckable(true);
    addSeparator();
    const auto applySwitches = [this] {
        navigator_.setSwitches({.foldShapeArithmetic = named("FoldShapes")->isChecked(),
                                .showNames = named("ShowNames")->isChecked(),
                                .showAttributes = named("ShowAttributes")->isChecked()});
    };
    const auto addSwitch = [&](const char* suffix, const QString& label, const char* keys, auto apply) {
        QAction* action = add(suffix, label, keys, [] {});
        action->setCheckable(true);
        connect(action, &QAction::toggled, this, apply);
        return action;
    };
    addSwitch("FoldShapes", tr("Fold &Shape Arithmetic"), "", applySwitches);
    addSwitch("ShowNames", tr("Show &Names"), "", applySwitches);
    addSwitch("ShowAttributes", tr("Show Att&ributes"), "", applySwitches);
    named("FoldShapes")->setChecked(true);
    addSwitch("Overview", tr("Show Overview &Map"), "Ctrl+M", [&overview](bool on) {
        overview.setVisible(on);
    })->setChecked(true);
    addColorings(legend, panel);
    connect(&navigator, &GraphNavigator::placeChanged, this, &GraphActions::updateEnabled);
    updateEnabled();
}

QAction* GraphActions::named(const char* suffix) const {
    return findChild<QAction*>(QStringLiteral("graph") + suffix);
}

void GraphActions::setColoring(Coloring coloring) {
    colorings_->actions().at(int(coloring))->setChecked(true);
}

void GraphActions::addSeparator() {
    all_ << new QAction(this);
    all_.back()->setSeparator(true);
}

void GraphActions::addColorings(Legend& legend, QWidget* panel) {
    auto* menu = new QMenu(panel);
    for (int index = 0; index < coloringCount; ++index) {
        QAction* action = colorings_->addAction(toQt(name(Coloring(index))));
        action->setObjectName("graphColorBy" + action->text().remove(' '));
        action->setCheckable(true);
        action->setChecked(index == 0);
        connect(action, &QAction::toggled, this, [this, index](bool on) {
            if (on) {
                navigator_.setColoring(Coloring(index));
            }
        });
    }
    menu->addActions(colorings_->actions());
    menu->addSeparator();
    QAction* showLegend = menu->addAction(tr("Show the Operators' Legend"));
    showLegend->setObjectName(QStringLiteral("graphOperatorLegend"));
    showLegend->setCheckable(true);
    connect(showLegend, &QAction::toggled, &legend, &Legend::setShownForOperators);
    add("ColorBy", tr("Co&lour By"), "", [] {})->setMenu(menu);
}

void GraphActions::updateEnabled() {
    const layout::Diagram* diagram = navigator_.diagram().get();
    const bool hasScopes = diagram != nullptr && diagram->structure->scopes.size() > 1;
    const bool isFocused = diagram != nullptr && diagram->options.focus != noNode;
    const GraphSelection selection = navigator_.selection();
    named("Back")->setEnabled(navigator_.canGoBack());
    named("Forward")->setEnabled(navigator_.canGoForward());
    named("Ascend")->setEnabled(navigator_.path().size() > 1);
    named("ExpandAll")->setEnabled(hasScopes);
    named("CollapseAll")->setEnabled(hasScopes);
    named("Focus")->setChecked(isFocused);
    named("Focus")->setEnabled(isFocused ||
                               (diagram != nullptr && selection.isNode() && selection.graph == diagram->graph.get()));
}

}  // namespace graphstep

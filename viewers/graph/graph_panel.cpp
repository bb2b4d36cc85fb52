#include "viewers/graph/graph_panel.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>
#include <QMessageBox>
#include <QPointer>
#include <QToolButton>

#include "core/base/error.h"
#include "core/layout/labels.h"
#include "viewers/graph/canvas_overlays.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_actions.h"
#include "viewers/graph/graph_export.h"
#include "viewers/graph/graph_navigator.h"
#include "viewers/graph/search_bar.h"
#include "viewers/graph/side_views.h"
#include "viewers/graph/status_bars.h"
#include "viewers/theme.h"
#include "viewers/work_queue.h"

namespace graphstep {

using layout::BoxId;
using layout::BoxKind;
using layout::noBox;

namespace {

QString menuText(std::string_view raw) {
    return toQt(layout::shortened(raw, 60)).replace('&', QStringLiteral("&&"));
}

}  // namespace

/// The panel's widgets, and what the user's clicks and keys mean to them.
struct GraphPanel::Parts {
    explicit Parts(GraphPanel& owner)
        : panel(owner),
          canvas(facts, &owner),
          navigator(facts, canvas),
          overview(canvas, &owner),
          legend(canvas),
          progress(navigator, &canvas),
          breadcrumbs(navigator, &owner),
          search(navigator, canvas, &owner),
          actions(navigator, canvas, search, overview, legend, &owner) {}

    void arrangeWidgets() {
        auto* bar = new QHBoxLayout;
        bar->setContentsMargins(4, 3, 4, 3);
        bar->setSpacing(2);
        const auto addButton = [&](const char* suffix, const QString& label) {
            QAction* action = actions.named(suffix);
            const QString keys = action->shortcut().toString(QKeySequence::NativeText);
            action->setToolTip(action->toolTip() + (keys.isEmpty() ? keys : " (" + keys + ")"));
            action->setIconText(label);
            auto* button = new QToolButton(&panel);
            button->setDefaultAction(action);
            button->setAutoRaise(true);
            button->setFocusPolicy(Qt::TabFocus);
            button->setPopupMode(QToolButton::InstantPopup);
            bar->addWidget(button);
        };
        addButton("Back", QStringLiteral("←"));
        addButton("Forward", QStringLiteral("→"));
        bar->addSpacing(6);
        bar->addWidget(&breadcrumbs, 3);
        bar->addWidget(search.counter());
        bar->addSpacing(4);
        bar->addWidget(&search, 2);
        addButton("ColorBy", tr("Colour "));
        addButton("ZoomOut", QStringLiteral("−"));
        addButton("ZoomIn", QStringLiteral("+"));
        addButton("Fit", tr("Fit"));

        auto* rule = new QWidget(&panel);
        rule->setFixedHeight(1);
        rule->setAutoFillBackground(true);
        rule->setBackgroundRole(QPalette::Mid);
        auto* view = new QHBoxLayout;
        view->addWidget(&canvas);
        view->addWidget(&overview);
        auto* column = new QVBoxLayout(&panel);
        column->setContentsMargins({});
        column->setSpacing(0);
        column->addLayout(bar);
        column->addWidget(rule);
        column->addLayout(view, 1);
    }

    [[nodiscard]] const layout::Diagram& diagram() const { return *canvas.diagram(); }

    [[nodiscard]] GraphSelection targetOf(const Hit& hit) const {
        return hit.value != noValue ? GraphSelection::ofValue(diagram().graph.get(), hit.value)
                                    : selectionOf(diagram(), hit.box);
    }

    void pick(const Hit& hit) { navigator.pick(targetOf(hit), hit.kind == Hit::Kind::Value ? noBox : hit.box); }

    void click(const Hit& hit) {
        switch (hit.kind) {
            case Hit::Kind::BreakpointSpot:
                return emit panel.breakpointToggled(toQt(diagram().nameOf(hit.box)));
            case Hit::Kind::ScopeToggle:
                return navigator.setScopeOpen(hit.scope, hit.box != noBox);
            case Hit::Kind::Body:
                return navigator.enterBody(diagram().boxes[hit.box].node, hit.body);
            case Hit::Kind::Stub:
                return followStub(hit.box);
            default:
                pick(hit);
        }
    }

    void followStub(BoxId stub) {
        constexpr std::size_t mostListed = 500;
        const layout::DiagramPointer shown = canvas.diagram();
        const std::vector<BoxId>& ends = shown->boxes[stub].farEnds;
        if (ends.size() == 1) {
            return navigator.pickAndShow(ends.front());
        }
        auto* menu = new QMenu(&panel);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        menu->setStyleSheet(QStringLiteral("QMenu { menu-scrollable: 1; }"));
        for (const BoxId end : std::span(ends).first(std::min(ends.size(), mostListed))) {
            menu->addAction(menuText(shown->nameOf(end)), &panel, [this, shown, end] {
                if (canvas.diagram() == shown) {
                    navigator.pickAndShow(end);
                }
            });
        }
        menu->popup(canvas.mapToGlobal(canvas.toWidget(toQt(shown->boxes[stub].rect).bottomLeft()).toPoint()));
    }

    void open(BoxId id, const GraphSelection& target) {
        if (id != noBox && diagram().boxes[id].kind == BoxKind::Group) {
            navigator.setScopeOpen(diagram().boxes[id].group, true);
        } else if (target.isNode() && target.graph == diagram().graph.get() &&
                   !target.graph->nodes[target.node].bodies.empty()) {
            navigator.enterBody(target.node, 0);
        } else if (!target.isEmpty()) {
            emit panel.activated(target);
        }
    }

    void press(int key) {
        if (key == Qt::Key_Back || key == Qt::Key_Forward) {
            return key == Qt::Key_Back ? navigator.goBack() : navigator.goForward();
        }
        if (!canvas.diagram()) {
            return;
        }
        const BoxId box = navigator.selectedBox();
        const GraphSelection selection = navigator.selection();
        if (key == Qt::Key_Return) {
            open(box, selection);
        } else if (key == Qt::Key_Escape && diagram().options.focus != noNode) {
            navigator.focusOn(noNode);
        } else if (key == Qt::Key_Escape) {
            navigator.pick({});
        } else if (key == Qt::Key_Backspace && box != noBox && diagram().boxes[box].scope != layout::rootScope) {
            navigator.setScopeOpen(diagram().boxes[box].scope, false);
        } else if (key == Qt::Key_Backspace) {
            navigator.ascend();
        } else if (box != noBox) {
            navigator.pickAndShow(neighborBox(diagram(), box, key));
        } else if (const auto link = std::ranges::find(diagram().links, canvas.highlight().value, &layout::Link::value);
                   link != diagram().links.end()) {
            navigator.pickAndShow(key == Qt::Key_Up ? link->from : link->to);
        } else {
            navigator.pickAndShow(nearestBox(diagram(), canvas.camera().center));
        }
    }

    void showMenu(const Hit& hit, QPoint position) {
        const layout::DiagramPointer shown = canvas.diagram();
        const GraphSelection target = targetOf(hit);
        pick(hit);
        auto* menu = new QMenu(&panel);
        menu->setAttribute(Qt::WA_DeleteOnClose);
        emit panel.contextMenuOpening(menu, target);
        menu->addSeparator();
        // A run may move the view on while the menu is open.
        const auto add = [&](const QString& label, const std::function<void()>& act) {
            menu->addAction(label, &panel, [this, shown, act] {
                if (canvas.diagram() && canvas.diagram()->graph == shown->graph) {
                    act();
                }
            });
        };
        if (target.isNode()) {
            const Node& node = target.graph->nodes[target.node];
            for (int body = 0; body < std::ssize(node.bodies); ++body) {
                add(tr("Open %1").arg(menuText(node.bodies[body].role)),
                    [=, this] { navigator.enterBody(target.node, body); });
            }
            add(tr("Show Only Its Neighbourhood"), [=, this] { navigator.focusOn(target.node); });
        }
        if (hit.box != noBox && shown->boxes[hit.box].kind == BoxKind::Group) {
            const layout::ScopeId group = shown->boxes[hit.box].group;
            add(tr("Expand"), [=, this] { navigator.setScopeOpen(group, true); });
            add(tr("Expand with Everything Inside"), [=, this] { navigator.setScopeOpen(group, true, true); });
        }
        if (const layout::ScopeId scope = hit.box != noBox ? shown->boxes[hit.box].scope : hit.scope;
            scope != layout::rootScope) {
            add(tr("Collapse %1").arg(menuText(shown->frameTitle(scope))),
                [=, this] { navigator.setScopeOpen(scope, false); });
        }
        if (hit.box != noBox || target.isValue()) {
            const QString copied =
                toQt(target.isValue() ? target.graph->value(target.value).name() : shown->nameOf(hit.box));
            add(tr("Copy Name"), [copied] { QGuiApplication::clipboard()->setText(copied); });
        }
        menu->addSeparator();
        for (const char* suffix : {"ExpandAll", "CollapseAll", "FoldShapes", "Fit"}) {
            menu->addAction(actions.named(suffix));
        }
        menu->popup(position);
    }

    void reportCentralNode() {
        const NodeId node =
            canvas.diagram() ? leadingNode(diagram(), nearestBox(diagram(), canvas.camera().center)) : noNode;
        if (node != noNode && centralNode != diagram().graph->nodes[node].name) {
            centralNode = diagram().graph->nodes[node].name;
            emit panel.centralNodeChanged(toQt(centralNode));
        }
    }

    void askAndExport() {
        const QString path = chooseExportPath(&panel, tr("Export Graph"), *facts.model);
        if (path.isEmpty()) {
            return;
        }
        if (!exports) {
            exports.emplace();
        }
        const auto write = [this, path, job = exportJob(path)] {
            return [this, path, remark = job()] {
                emit panel.exported(path);
                warn(remark);
            };
        };
        emit panel.exportStarted();
        exports->post({}, write, [this](const Error& error) { warn(error.what()); });
    }

    void warn(const std::string& message) {
        if (!message.empty()) {
            auto* box =
                new QMessageBox(QMessageBox::Warning, tr("Export Graph"), toQt(message), QMessageBox::Ok, &panel);
            box->setTextFormat(Qt::PlainText);
            box->setAttribute(Qt::WA_DeleteOnClose);
            box->open();
        }
    }

    /// Holds copies of all that it needs, so that any thread can run it. Gives a remark for the user, or nothing.
    [[nodiscard]] std::function<std::string()> exportJob(const QString& path) const {
        return [file = path.toStdString(), sheet = layout::Sheet{canvas.diagram()}, known = facts,
                coloring = navigator.coloring(), colors = Theme::colors()] {
            if (!sheet.diagram) {
                fail(ErrorKind::InvalidInput, "there is no graph to export yet");
            }
            return exportSheets(file, {&sheet, 1}, known, coloring, colors);
        };
    }

    GraphPanel& panel;
    GraphFacts facts;
    GraphCanvas canvas;
    GraphNavigator navigator;
    OverviewMap overview;
    Legend legend;
    LayoutProgressBar progress;
    Breadcrumbs breadcrumbs;
    SearchBar search;
    GraphActions actions;
    QAction* exportAction = nullptr;
    QPointer<QWidget> outline;
    QPointer<QWidget> nodeTable;
    std::string centralNode;
    std::optional<WorkQueue> exports;  ///< Its thread starts with the first one.
};

GraphPanel::GraphPanel(QWidget* parent) : QWidget(parent), parts_(std::make_unique<Parts>(*this)) {
    Parts* parts = parts_.get();
    parts->arrangeWidgets();
    setFocusProxy(&parts->canvas);
    addActions(viewActions());
    parts->exportAction = new QAction(tr("Export &Graph…"), this);
    parts->exportAction->setObjectName(QStringLiteral("graphExport"));
    parts->exportAction->setEnabled(false);
    connect(parts->exportAction, &QAction::triggered, this, [parts] { parts->askAndExport(); });

    const GraphCanvas* view = &parts->canvas;
    connect(view, &GraphCanvas::clicked, this, [parts](const Hit& hit) { parts->click(hit); });
    connect(view, &GraphCanvas::doubleClicked, this, [parts](const Hit& hit) {
        if (hit.kind != Hit::Kind::BreakpointSpot) {
            parts->open(hit.box, parts->targetOf(hit));
        }
    });
    connect(view, &GraphCanvas::menuRequested, this, [parts](const Hit& hit, QPoint at) { parts->showMenu(hit, at); });
    connect(view, &GraphCanvas::keyPressed, this, [parts](int key) { parts->press(key); });
    connect(view, &GraphCanvas::scrolledByUser, this, [parts] { parts->reportCentralNode(); });
    connect(view, &GraphCanvas::contentChanged, this,
            [parts] { parts->exportAction->setEnabled(parts->canvas.diagram() != nullptr); });
    connect(&parts->navigator, &GraphNavigator::selectionChanged, this, &GraphPanel::selectionChanged);
    connect(&parts->navigator, &GraphNavigator::layoutFinished, this, &GraphPanel::layoutFinished);
}

GraphPanel::~GraphPanel() = default;

void GraphPanel::setModel(ModelPointer model) {
    setComparison({});
    parts_->search.reset();
    parts_->navigator.setModel(std::move(model));
}

void GraphPanel::setSnapshot(SnapshotPointer snapshot) {
    parts_->navigator.setSnapshot(std::move(snapshot));
}

void GraphPanel::setBreakpoints(const std::set<std::string>& nodeNames) {
    parts_->facts.breakpoints = nodeNames;
    parts_->navigator.updateMarks();
}

void GraphPanel::setComparison(NodeComparisons comparison) {
    const Coloring coloring = parts_->navigator.coloring();
    const bool showsComparison =
        coloring == Coloring::DiffStatus || coloring == Coloring::DiffError || coloring == Coloring::Effect;
    parts_->facts.comparison = std::move(comparison);
    if (showsComparison == parts_->facts.comparison.empty()) {
        parts_->actions.setColoring(showsComparison ? Coloring::Operator : Coloring::DiffStatus);
    }
    parts_->navigator.updateMarks();
}

void GraphPanel::setColoring(Coloring coloring) {
    parts_->actions.setColoring(coloring);
}

void GraphPanel::setKnownTypes(KnownTypesPointer types) {
    parts_->facts.knownTypes = std::move(types);
    parts_->navigator.updateMarks();
}

void GraphPanel::setEdited(std::unordered_set<const ValueInfo*> values) {
    parts_->facts.edited = std::move(values);
    parts_->navigator.updateMarks();
}

void GraphPanel::setWidened(std::set<std::string> nodeNames) {
    parts_->facts.widened = std::move(nodeNames);
    parts_->navigator.updateMarks();
}

GraphSelection GraphPanel::selection() const {
    return parts_->navigator.selection();
}

void GraphPanel::select(const GraphSelection& selection) {
    parts_->navigator.select(selection);
}

bool GraphPanel::selectNode(const std::string& nodeName) {
    const GraphSelection found = parts_->navigator.findNode(nodeName);
    if (!found.isEmpty()) {
        select(found);
    }
    return !found.isEmpty();
}

void GraphPanel::reveal(const GraphSelection& target) {
    parts_->navigator.reveal(target);
}

void GraphPanel::centerOnNode(const std::string& nodeName) {
    parts_->centralNode = nodeName;
    parts_->navigator.reveal(parts_->navigator.findNode(nodeName), GraphNavigator::Effort::CenterWithoutOpening);
}

QList<QAction*> GraphPanel::viewActions() const {
    return parts_->actions.all();
}

QAction* GraphPanel::exportAction() const {
    return parts_->exportAction;
}

void GraphPanel::exportGraph(const QString& path) const {
    std::ignore = parts_->exportJob(path)();
}

QWidget* GraphPanel::outline() {
    if (!parts_->outline) {
        parts_->outline = makeOutlineTree(parts_->navigator);
    }
    return parts_->outline;
}

QWidget* GraphPanel::nodeTable() {
    if (!parts_->nodeTable) {
        parts_->nodeTable = makeNodeTable(parts_->navigator);
    }
    return parts_->nodeTable;
}

GraphCanvas* GraphPanel::canvas() const {
    return &parts_->canvas;
}

bool GraphPanel::isLayingOut() const {
    return parts_->navigator.progress() != nullptr;
}

}  // namespace graphstep

#include "viewers/graph/status_bars.h"

#include <QBoxLayout>
#include <QProgressBar>
#include <QPushButton>

#include "core/base/files.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/graph/graph_navigator.h"
#include "viewers/theme.h"

namespace graphstep {
namespace {

struct Crumb {
    QString label;
    QString link;  ///< A word and a number, for Breadcrumbs::follow(); empty for plain text.
};

QString brief(std::string_view raw) {
    return toQt(layout::shortened(raw, 32));
}

QList<Crumb> graphCrumbs(const GraphNavigator& navigator) {
    QList<Crumb> crumbs;
    const GraphFacts& facts = navigator.facts();
    const std::vector<const GraphNavigator::Level*> path = navigator.path();
    for (const GraphNavigator::Level* level : path) {
        QString label = brief(fileName(facts.model->path));
        if (level->parent != nullptr) {
            label = brief(level->parent->nodes[level->owner].name) + ": " + brief(level->role);
        }
        if (const std::size_t depth = crumbs.size(); facts.snapshot && depth < facts.snapshot->stack.size()) {
            const StackFrame& frame = facts.snapshot->stack[depth];
            if (frame.graph == level->graph.get() && frame.iteration) {
                label += Breadcrumbs::tr(" (iteration %1)").arg(*frame.iteration);
            }
        }
        crumbs.push_back({label, level != path.back() ? QStringLiteral("graph:%1").arg(crumbs.size()) : QString()});
    }
    return crumbs;
}

QList<Crumb> innerCrumbs(const GraphNavigator& navigator) {
    const layout::Diagram* diagram = navigator.diagram().get();
    QList<Crumb> crumbs;
    if (diagram != nullptr && diagram->options.focus != noNode) {
        crumbs = {{Breadcrumbs::tr("around %1").arg(brief(diagram->graph->nodes[diagram->options.focus].name)), {}},
                  {Breadcrumbs::tr("wider"), QStringLiteral("focus:%1").arg(diagram->options.focusRadius + 1)},
                  {Breadcrumbs::tr("whole graph"), QStringLiteral("focus:0")}};
    } else if (diagram != nullptr && navigator.selectedBox() != layout::noBox) {
        const layout::Box& box = diagram->boxes[navigator.selectedBox()];
        for (layout::ScopeId scope = std::max(box.group, box.scope); scope != layout::rootScope;
             scope = diagram->structure->scopes[scope].parent) {
            crumbs.push_front({brief(diagram->structure->scopes[scope].name), QStringLiteral("scope:%1").arg(scope)});
        }
    }
    return crumbs;
}

}  // namespace

Breadcrumbs::Breadcrumbs(GraphNavigator& navigator, QWidget* parent) : QLabel(parent), navigator_(navigator) {
    setObjectName(QStringLiteral("graphBreadcrumbs"));
    setTextFormat(Qt::RichText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    setContextMenuPolicy(Qt::NoContextMenu);
    connect(&navigator, &GraphNavigator::placeChanged, this, &Breadcrumbs::refresh);
    connect(&navigator, &GraphNavigator::factsChanged, this, &Breadcrumbs::refresh);
    connect(&Theme::instance(), &Theme::changed, this, &Breadcrumbs::refresh);
    connect(this, &QLabel::linkActivated, this, &Breadcrumbs::follow, Qt::QueuedConnection);
}

void Breadcrumbs::resizeEvent(QResizeEvent* /*event*/) {
    refresh();
}

void Breadcrumbs::refresh() {
    const QString separator = QStringLiteral("  ›  ");
    QList<Crumb> crumbs = graphCrumbs(navigator_) + innerCrumbs(navigator_);
    int excess = -width();
    for (const Crumb& crumb : crumbs) {
        excess += fontMetrics().horizontalAdvance(crumb.label + separator);
    }
    // Where room is short, the outer crumbs shrink and stay clickable, and then go. A layer's number stays longest.
    const auto isLayer = [&](qsizetype i) {
        return crumbs[i].link.startsWith("scope") && !crumbs[i].label.isEmpty() && crumbs[i].label.back().isDigit();
    };
    for (qsizetype i = 0; i + 1 < crumbs.size() && excess > 0; ++i) {
        if (!isLayer(i)) {
            excess -= fontMetrics().horizontalAdvance(crumbs[i].label) - fontMetrics().horizontalAdvance(u'…');
            crumbs[i].label = QStringLiteral("…");
        }
    }
    while (crumbs.size() > 1 && excess > fontMetrics().horizontalAdvance(separator)) {
        excess -= fontMetrics().horizontalAdvance(crumbs.takeFirst().label + separator);
        if (isLayer(0) && (crumbs.size() == 1 || !isLayer(1))) {
            break;
        }
    }
    QStringList parts;
    for (const Crumb& crumb : crumbs) {
        parts << (crumb.link.isEmpty()
                      ? crumb.label.toHtmlEscaped()
                      : QStringLiteral("<a href='%1' style='text-decoration:none; color:%2'>%3</a>")
                            .arg(crumb.link, Theme::colors().accent.name(), crumb.label.toHtmlEscaped()));
    }
    setText("<span style='white-space:pre'>" + parts.join(separator) + "</span>");
}

void Breadcrumbs::follow(const QString& link) {
    const int number = link.section(':', 1).toInt();
    const layout::DiagramPointer diagram = navigator_.diagram();
    if (link.startsWith("graph") && number < std::ssize(navigator_.path())) {
        navigator_.ascendTo(navigator_.path()[number]->graph.get());
    } else if (link.startsWith("scope") && diagram && number < std::ssize(diagram->structure->scopes)) {
        navigator_.revealScope(number);
    } else if (link.startsWith("focus") && diagram) {
        navigator_.focusOn(number > 0 ? diagram->options.focus : noNode, number);
    }
}

LayoutProgressBar::LayoutProgressBar(GraphNavigator& navigator, QWidget* canvas)
    : QFrame(canvas), navigator_(navigator), bar_(new QProgressBar(this)) {
    setFrameShape(QFrame::StyledPanel);
    setAutoFillBackground(true);
    setAttribute(Qt::WA_NoMousePropagation);
    auto* cancel = new QPushButton(tr("Cancel"), this);
    cancel->setToolTip(tr("Keep the last picture, or draw what remains as a plain column"));
    bar_->setTextVisible(false);
    bar_->setFixedSize(140, 10);
    auto* row = new QHBoxLayout(this);
    row->addWidget(new QLabel(tr("Laying out"), this));
    row->addWidget(bar_);
    row->addWidget(cancel);
    hide();
    timer_.setInterval(250);
    connect(cancel, &QPushButton::clicked, &navigator, &GraphNavigator::cancelLayout);
    connect(&timer_, &QTimer::timeout, this, &LayoutProgressBar::refresh);
    connect(&navigator, &GraphNavigator::layoutFinished, this, &LayoutProgressBar::refresh);
    connect(&navigator, &GraphNavigator::layoutStarted, this, [this] {
        if (!timer_.isActive()) {
            timer_.start();
        }
    });
}

void LayoutProgressBar::refresh() {
    const layout::LayoutProgress* progress = navigator_.progress();
    setVisible(progress != nullptr);
    if (progress == nullptr) {
        timer_.stop();
        return;
    }
    bar_->setRange(0, progress->total > 1 ? progress->total.load() : 0);
    bar_->setValue(progress->done);
    adjustSize();
    move((parentWidget()->width() - width()) / 2, 12);
}

}  // namespace graphstep

#include "app/gui/debug/dock_layout.h"

#include <QAbstractTextDocumentLayout>
#include <QDockWidget>
#include <QEvent>
#include <QLayout>
#include <QMainWindow>
#include <QTextEdit>
#include <QTreeWidget>

#include "app/gui/shell/settings.h"

namespace graphstep {
namespace {

QTreeWidget* listIn(const QDockWidget& dock) {
    return dock.findChild<QTreeWidget*>();
}

bool isDocked(const QDockWidget* dock) {
    return !dock->isFloating() && DockLayout::isInFront(dock->widget());
}

/// A saved state holds the names of its docks, as QDataStream writes them.
bool mentions(const QByteArray& state, const QDockWidget& dock) {
    QByteArray name;
    QDataStream stream(&name, QIODevice::WriteOnly);
    stream << dock.objectName();
    return state.contains(name);
}

}  // namespace

DockLayout::DockLayout(QMainWindow& frame) : QObject(&frame), frame_(frame) {
    frame.setCorner(Qt::BottomRightCorner, Qt::RightDockWidgetArea);
    frame.setDockOptions(QMainWindow::AllowNestedDocks | QMainWindow::AllowTabbedDocks);
    frame.installEventFilter(this);
    fitting_.setSingleShot(true);
    connect(&fitting_, &QTimer::timeout, this, [this] {
        if (fitsContent_ && isRestored_) {
            fitInspector();
            fitLists();
        }
    });
}

QDockWidget* DockLayout::add(const char* name, const QString& title, QWidget* content, Place place) {
    auto* dock = new QDockWidget(title, &frame_);
    dock->setObjectName(QString(name) + "Dock");
    dock->setFeatures(QDockWidget::DockWidgetClosable | QDockWidget::DockWidgetMovable |
                      QDockWidget::DockWidgetFloatable);
    dock->setWidget(content);
    docks_.emplace_back(dock, place);
    const auto fitSoon = [this] { fitting_.start(); };
    connect(dock, &QDockWidget::visibilityChanged, this, fitSoon);
    if (const auto* page = qobject_cast<QTextEdit*>(content)) {
        connect(page, &QTextEdit::textChanged, this, fitSoon);
    } else if (QTreeWidget* list = listIn(*dock); list != nullptr && place == Place::Bottom) {
        list->setMinimumHeight(2 * list->fontMetrics().height());
        connect(list->model(), &QAbstractItemModel::rowsInserted, this, fitSoon);
        connect(list->model(), &QAbstractItemModel::modelReset, this, fitSoon);
    }
    return dock;
}

QList<QDockWidget*> DockLayout::docksAt(Place place) const {
    QList<QDockWidget*> found;
    for (const auto& [dock, own] : docks_) {
        if (own == place) {
            found << dock;
        }
    }
    return found;
}

QList<QAction*> DockLayout::toggles() const {
    QList<QAction*> actions;
    for (const auto& [dock, place] : docks_) {
        actions << dock->toggleViewAction();
    }
    return actions;
}

void DockLayout::reset() {
    const QList<QDockWidget*> right = docksAt(Place::Right);
    QDockWidget* left = docksAt(Place::Left).constFirst();
    const QList<QDockWidget*> bottom = docksAt(Place::Bottom);
    for (const auto& [dock, place] : docks_) {
        dock->setFloating(false);
        frame_.removeDockWidget(dock);
    }
    frame_.addDockWidget(Qt::RightDockWidgetArea, right[0]);
    frame_.splitDockWidget(right[0], right[1], Qt::Vertical);
    frame_.addDockWidget(Qt::LeftDockWidgetArea, left);
    frame_.addDockWidget(Qt::BottomDockWidgetArea, bottom[0]);
    for (QDockWidget* dock : bottom.sliced(1)) {
        frame_.tabifyDockWidget(bottom[0], dock);
    }
    for (const auto& [dock, place] : docks_) {
        dock->setVisible(place != Place::Left);
    }
    bottom[0]->raise();
    frame_.resizeDocks({right[0], left}, {std::max(std::min(500, frame_.width() / 2), frame_.width() * 2 / 5), 230},
                       Qt::Horizontal);
    fitsContent_ = true;
    fitting_.start();
}

void DockLayout::restore() {
    if (std::exchange(isRestored_, true)) {
        return;
    }
    const QByteArray state = settings::value("docks").toByteArray();
    if (!frame_.restoreState(state)) {
        reset();
        return;
    }
    fitsContent_ = settings::value("docks_fit_content").toBool();
    // A list that is newer than the saved state joins the others.
    const QList<QDockWidget*> lists = docksAt(Place::Bottom);
    const auto host = std::ranges::find_if(
        lists, [&](const QDockWidget* dock) { return mentions(state, *dock) && !dock->isFloating(); });
    for (QDockWidget* dock : lists) {
        if (host != lists.end() && !mentions(state, *dock)) {
            frame_.tabifyDockWidget(*host, dock);
            dock->setHidden((*host)->isHidden());
            (*host)->raise();
        }
    }
}

void DockLayout::save() const {
    if (isRestored_) {
        settings::setValue("docks", frame_.saveState());
        settings::setValue("docks_fit_content", fitsContent_);
    }
}

void DockLayout::reveal(QWidget* content) {
    content->parentWidget()->show();
    frame_.layout()->activate();  // Until then a new page has no tabs to switch.
    content->parentWidget()->raise();
}

bool DockLayout::isInFront(const QWidget* content) {
    // Qt moves the docks behind a tab out of the window.
    return content->isVisible() && content->parentWidget()->geometry().right() >= 0;
}

bool DockLayout::eventFilter(QObject* /*watched*/, QEvent* event) {
    // The frame shows this cursor over the borders between its docks.
    const Qt::CursorShape cursor = frame_.cursor().shape();
    if (event->type() == QEvent::MouseButtonPress && cursor == Qt::SplitVCursor) {
        fitsContent_ = false;
    } else if (event->type() == QEvent::Resize) {
        fitting_.start();
    }
    return false;
}

void DockLayout::fitInspector() {
    const QList<QDockWidget*> right = docksAt(Place::Right);
    if (!std::ranges::all_of(right, isDocked) || right[0]->x() != right[1]->x()) {
        return;
    }
    const auto* page = static_cast<QTextEdit*>(right[0]->widget());
    const int total = right[0]->height() + right[1]->height();
    const int needed = right[0]->height() - page->viewport()->height() + int(page->document()->size().height()) + 2;
    const int wanted = std::clamp(needed, total / 5, total * 2 / 5);
    // A little spare room is better than a border that moves at every step.
    constexpr int spare = 48;
    if (wanted > right[0]->height() || wanted + spare < right[0]->height() || right[0]->height() > total * 2 / 5) {
        frame_.resizeDocks(right, {wanted, total - wanted}, Qt::Vertical);
    }
}

void DockLayout::fitLists() {
    for (QDockWidget* dock : docksAt(Place::Bottom)) {
        if (!isDocked(dock) || frame_.dockWidgetArea(dock) != Qt::BottomDockWidgetArea) {
            continue;
        }
        const QTreeWidget* list = listIn(*dock);
        const int rowHeight = list != nullptr ? std::max(list->sizeHintForRow(0), list->fontMetrics().height() + 2) : 0;
        const int withTabs = frame_.height() - dock->y();
        const int needed = list != nullptr ? withTabs - list->viewport()->height() +
                                                 std::max(2, list->topLevelItemCount()) * rowHeight + 2
                                           : INT_MAX;
        if (const int wanted = std::min(needed, frame_.height() * 3 / 10); wanted != withTabs) {
            frame_.resizeDocks({dock}, {wanted}, Qt::Vertical);
        }
    }
}

}  // namespace graphstep

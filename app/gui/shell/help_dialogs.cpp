#include "app/gui/shell/help_dialogs.h"

#include <QApplication>
#include <QBoxLayout>
#include <QDialogButtonBox>
#include <QMenuBar>
#include <QMessageBox>
#include <QTreeWidget>

namespace graphstep {
namespace {

QTreeWidgetItem* addGroup(QTreeWidget* list, const QString& title) {
    auto* group = new QTreeWidgetItem(list, {title});
    QFont bold = list->font();
    bold.setBold(true);
    group->setFont(0, bold);
    group->setExpanded(true);
    return group;
}

void addCommands(const QMenu& menu, QTreeWidgetItem* group) {
    for (const QAction* action : menu.actions()) {
        if (action->menu() != nullptr) {
            addCommands(*action->menu(), group);
        } else if (!action->shortcut().isEmpty()) {
            new QTreeWidgetItem(group, {action->text().remove('&').remove(u'…'),
                                        action->shortcut().toString(QKeySequence::NativeText)});
        }
    }
}

}  // namespace

void showShortcuts(const QMenuBar& menus, QWidget* parent) {
    auto* list = new QTreeWidget;
    list->setObjectName("shortcuts");
    list->setHeaderLabels({"Command", "Keys"});
    list->setRootIsDecorated(false);
    list->setColumnWidth(0, 300);
    for (const QAction* menu : menus.actions()) {
        addCommands(*menu->menu(), addGroup(list, menu->text().remove('&')));
    }
    QTreeWidgetItem* panels = addGroup(list, "In the panels");
    for (const QStringList& row : {QStringList{"Graph: move along edges", "Arrow keys"},
                                   {"Timeline: one step, first, last", "Left, Right, Home, End"},
                                   {"Values: extend the selection", "Shift+arrow keys"},
                                   {"Values: select all, copy", "Ctrl+A, Ctrl+C"},
                                   {"Values: change an element", "Enter, F2"},
                                   {"Breakpoints, watches: remove", "Del"}}) {
        new QTreeWidgetItem(panels, row);
    }

    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Keyboard Shortcuts");
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    auto* layout = new QVBoxLayout(dialog);
    layout->addWidget(list);
    layout->addWidget(buttons);
    dialog->resize(540, 640);
    dialog->show();
}

void showAbout(QWidget* parent) {
    QMessageBox::about(
        parent, "About graphstep",
        "<h3>graphstep " + QApplication::applicationVersion() + "</h3><p>A debugger for neural-network graphs.</p>");
}

}  // namespace graphstep

#include "app/gui/debug/run_lists.h"

#include <QHeaderView>
#include <QToolButton>
#include <QTreeWidget>
#include <ranges>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/value_lookup.h"
#include "core/base/text.h"
#include "viewers/names.h"
#include "viewers/notice_bar.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

void onChoice(QTreeWidget* list, const std::function<void(const QModelIndex&)>& chosen) {
    QObject::connect(list, &QTreeWidget::clicked, list, chosen);
    QObject::connect(list, &QTreeWidget::activated, list, chosen);
}

}  // namespace

QWidget* makeCallStack(Debugger& debugger, const ChooseTarget& choose) {
    QTreeWidget* list = listWithHint({"At node", "In", "Iteration"}, "Press F10 to step, or F5 to run.");
    list->setObjectName("callStack");
    list->setColumnWidth(0, 300);
    list->setColumnWidth(1, 300);
    elideNamesIn(*list, 0);
    const auto refresh = [&debugger, list] {
        list->clear();
        if (!debugger.snapshot()) {
            return;
        }
        for (const StackFrame& frame : debugger.snapshot()->stack | std::views::reverse) {
            addRow(list, {frame.node != nullptr ? qs(frame.node->name + " (" + frame.node->op + ')') : "(the end)",
                          frame.owner != nullptr ? qs(frame.role + " of " + frame.owner->name) : "main graph",
                          frame.iteration ? QString::number(*frame.iteration) : ""});
        }
        QPixmap blank(16, 16);
        blank.fill(Qt::transparent);
        for (int row = 1; row < list->topLevelItemCount(); ++row) {
            list->topLevelItem(row)->setIcon(0, blank);
        }
        list->topLevelItem(0)->setIcon(0, Theme::icon("run", &ThemeColors::current));
    };
    QObject::connect(&debugger, &Debugger::modelChanged, list, refresh);
    QObject::connect(&debugger, &Debugger::snapshotChanged, list, refresh);
    onChoice(list, [&debugger, choose](const QModelIndex& index) {
        const std::vector<StackFrame>& stack = debugger.snapshot()->stack;
        const StackFrame& frame = stack[stack.size() - 1 - index.row()];
        if (frame.node != nullptr) {
            choose(selectionOf(*frame.graph, *frame.node));
        }
    });
    return list;
}

QWidget* makeProblems(Debugger& debugger, const ChooseTarget& choose) {
    QTreeWidget* list = listWithHint({"Node", "Problem"}, "No problems were found in this model.");
    list->setObjectName("problems");
    list->setColumnWidth(0, 190);
    QObject::connect(&debugger, &Debugger::modelChanged, list, [&debugger, list] {
        constexpr int mostRows = 2000;
        list->clear();
        const std::vector<Diagnostic>& diagnostics = debugger.facts().diagnostics;
        for (const Severity severity : {Severity::Error, Severity::Warning, Severity::Note}) {
            const QIcon icon = severityIcon(severity);
            for (const Diagnostic& diagnostic : diagnostics) {
                if (diagnostic.severity == severity && list->topLevelItemCount() < mostRows) {
                    QTreeWidgetItem* row = addRow(list, {diagnostic.node.empty() ? "(the file)" : qs(diagnostic.node),
                                                         sentence(diagnostic.message)});
                    row->setIcon(0, icon);
                    row->setData(0, Qt::UserRole, qs(diagnostic.node));
                }
            }
        }
        if (diagnostics.size() > mostRows) {
            addRow(list, {"", qs(groupedDigits(std::ssize(diagnostics) - mostRows)) + " more"});
        }
    });
    onChoice(list, [&debugger, choose](const QModelIndex& index) {
        choose(findNodeNamed(*debugger.model(), nullptr,
                             index.siblingAtColumn(0).data(Qt::UserRole).toString().toStdString()));
    });
    return list;
}

QWidget* makeEdits(Debugger& debugger, const ChooseTarget& choose) {
    QTreeWidget* list =
        listWithHint({"", "Tensor", "Edit", "After step"}, "Double-click a value in the tensor viewer to change it.");
    list->setObjectName("edits");
    list->setColumnWidth(0, 76);
    list->setColumnWidth(1, 240);
    list->setColumnWidth(2, 280);
    elideNamesIn(*list, 1);
    QObject::connect(&debugger, &Debugger::editsChanged, list, [&debugger, list] {
        list->clear();
        for (const RunEdit& edit : debugger.edits()) {
            auto* undo = new QToolButton;
            undo->setText("Undo");
            undo->setIcon(Theme::icon("undo"));
            undo->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
            undo->setAutoRaise(true);
            QObject::connect(undo, &QToolButton::clicked, &debugger,
                             [&debugger, index = list->topLevelItemCount()] { debugger.undo(index); });
            list->setItemWidget(addRow(list, {"", qs(edit.name()), edit.description, QString::number(edit.cursor)}), 0,
                                undo);
        }
    });
    onChoice(list, [&debugger, choose](const QModelIndex& index) { choose(debugger.edits()[index.row()].subject); });
    return list;
}

}  // namespace graphstep

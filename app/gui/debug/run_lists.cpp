#include "app/gui/debug/run_lists.h"

#include <QTreeWidget>
#include <ranges>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/value_lookup.h"
#include "core/base/text.h"
#include "viewers/notice_bar.h"
#include "viewers/timeline.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

void onChoice(QTreeWidget* list, const std::function<void(const QModelIndex&)>& chosen) {
    QObject::connect(list, &QTreeWidget::clicked, list, chosen);
    QObject::connect(list, &QTreeWidget::activated, list, chosen);
}

std::vector<TimelineStep> readSteps(const RunHistory& history, std::int64_t first) {
    // In batches, so that what the user asks for next does not wait for a long run's history.
    const std::int64_t end = std::min(history.stepCount(), first + 5000);
    std::vector<TimelineStep> steps;
    std::map<std::string, QString> labels;
    for (std::int64_t index = first; index < end; ++index) {
        const StepRecord record = history.step(index);
        QString& label = labels[record.node];
        if (label.isNull()) {
            label = qs(record.node + " (" + record.op + ')');
        }
        TimelineStep step{.label = label, .durationUs = float(record.durationUs)};
        for (const FrameRecord& frame : record.frames) {
            step.iteration = frame.iteration.value_or(step.iteration);
        }
        for (const OutputRecord& output : record.outputs) {
            step.hasNaN |= output.summary.stats && output.summary.stats->nan > 0;
            step.hasInf |= output.summary.stats && output.summary.stats->inf > 0;
        }
        steps.push_back(std::move(step));
    }
    return steps;
}

void fetchSteps(Debugger& debugger, Timeline* timeline) {
    debugger.query("timeline",
                   [&debugger, timeline, first = timeline->knownSteps()](RunHistory* history) -> Debugger::Reply {
                       if (history == nullptr || first >= history->stepCount()) {
                           return {};
                       }
                       return [&debugger, timeline, steps = readSteps(*history, first)] {
                           timeline->append(steps);
                           fetchSteps(debugger, timeline);
                       };
                   });
}

}  // namespace

QWidget* makeCallStack(Debugger& debugger, const ChooseTarget& choose) {
    QTreeWidget* list = listWithHint({"At node", "In", "Iteration"}, "Press F10 to step, or F5 to run.");
    list->setObjectName("callStack");
    list->setColumnWidth(0, 300);
    list->setColumnWidth(1, 300);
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
            addRow(list, {"", qs(groupedDigits(std::ssize(diagnostics) - mostRows)) +
                                  " more; 'graphstep check' lists them all"});
        }
    });
    onChoice(list, [&debugger, choose](const QModelIndex& index) {
        choose(findNodeNamed(*debugger.model(), nullptr,
                             index.siblingAtColumn(0).data(Qt::UserRole).toString().toStdString()));
    });
    return list;
}

QWidget* makeTimeline(Debugger& debugger) {
    auto* timeline = new Timeline;
    QObject::connect(timeline, &Timeline::seekRequested, &debugger, &Debugger::seek);
    QObject::connect(&debugger, &Debugger::modelChanged, timeline, [timeline] { timeline->setPosition(0, 0); });
    QObject::connect(&debugger, &Debugger::snapshotChanged, timeline, [&debugger, timeline] {
        timeline->setPosition(debugger.snapshot()->cursor, debugger.snapshot()->stepCount);
        fetchSteps(debugger, timeline);
    });
    return timeline;
}

}  // namespace graphstep

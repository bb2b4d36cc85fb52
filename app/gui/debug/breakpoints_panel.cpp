#include "app/gui/debug/breakpoints_panel.h"

#include <QTreeWidget>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/value_lookup.h"
#include "core/graph/model_lookup.h"
#include "core/graph/python_source.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

QString meaning(const Breakpoint& breakpoint) {
    const QString subject = PythonLine::parse(breakpoint.node) ? "this line"
                            : !breakpoint.node.empty()         ? "this node"
                            : !breakpoint.op.empty()           ? "any " + qs(breakpoint.op)
                                                               : "any node";
    const QString event = breakpoint.trigger == Breakpoint::Trigger::NaN   ? " makes a NaN"
                          : breakpoint.trigger == Breakpoint::Trigger::Inf ? " makes an infinity"
                          : breakpoint.condition                           ? " gives an output that meets the condition"
                                                                           : " runs";
    return (breakpoint.stopsAfter() ? "After " : "Before ") + subject + event +
           (breakpoint.iteration ? QString(", in iteration %1").arg(*breakpoint.iteration) : "");
}

}  // namespace

BreakpointsPanel::BreakpointsPanel(Debugger& debugger)
    : EntryList(
          {"Breakpoint", "Stops"}, "Select a node and press F9, or type a breakpoint above.",
          "Add:  NODE  ·  model.py:42  ·  op:Conv  ·  nan  ·  inf  ·  if absmax > 65504  ·  NODE if iteration == 3"),
      debugger_(debugger) {
    list()->setColumnWidth(0, 300);
    connect(&debugger, &Debugger::breakpointsChanged, this, &BreakpointsPanel::refresh);
    connect(list(), &QTreeWidget::itemChanged, this, [this](QTreeWidgetItem* row) {
        std::vector<Breakpoint> breakpoints = debugger_.remembered().breakpoints;
        breakpoints[list()->indexOfTopLevelItem(row)].enabled = row->checkState(0) == Qt::Checked;
        // The list is rebuilt, which it must not be while it handles the click.
        QMetaObject::invokeMethod(
            this, [this, breakpoints] { debugger_.setBreakpoints(breakpoints); }, Qt::QueuedConnection);
    });
    connect(list(), &QTreeWidget::clicked, this, [this](const QModelIndex& index) {
        const std::string& place = debugger_.remembered().breakpoints[index.row()].node;
        const std::vector<const Node*> starts = nodesStarting(*debugger_.model(), place);
        emit nodeChosen(qs(starts.empty() ? place : starts.front()->name));
    });
}

void BreakpointsPanel::refresh() {
    list()->clear();
    const QSignalBlocker blocker(list());
    for (const Breakpoint& breakpoint : debugger_.remembered().breakpoints) {
        const bool lost = !breakpoint.node.empty() && nodesStarting(*debugger_.model(), breakpoint.node).empty() &&
                          findNodeNamed(*debugger_.model(), debugger_.snapshot().get(), breakpoint.node).isEmpty();
        QTreeWidgetItem* row = addRow(
            list(), {qs(describe(breakpoint)), lost ? "Never: the model has no such node" : meaning(breakpoint)});
        row->setCheckState(0, breakpoint.enabled ? Qt::Checked : Qt::Unchecked);
        row->setIcon(
            0, Theme::icon("breakpoint", breakpoint.enabled && !lost ? &ThemeColors::error : &ThemeColors::unchecked));
    }
}

void BreakpointsPanel::add(const std::string& written) {
    const Breakpoint breakpoint = parseBreakpoint(written);
    const Model& model = *debugger_.model();
    // The run may know nodes that the model does not: those in the definition of an operator.
    if (!breakpoint.node.empty() && findNodeNamed(model, debugger_.snapshot().get(), breakpoint.node).isEmpty()) {
        requireNodeOrLine(model, breakpoint.node);
    }
    if (!breakpoint.op.empty()) {
        requireOperator(model, breakpoint.op);
    }
    if (std::ranges::count(debugger_.remembered().breakpoints, breakpoint) == 0) {
        toggle(breakpoint);
    }
}

void BreakpointsPanel::remove(const std::vector<int>& rows) {
    std::vector<Breakpoint> breakpoints = debugger_.remembered().breakpoints;
    for (const int row : rows) {
        breakpoints.erase(breakpoints.begin() + row);
    }
    debugger_.setBreakpoints(std::move(breakpoints));
}

void BreakpointsPanel::toggle(const Breakpoint& breakpoint) {
    std::vector<Breakpoint> breakpoints = debugger_.remembered().breakpoints;
    if (std::erase(breakpoints, breakpoint) == 0) {
        Breakpoint disabled = breakpoint;
        disabled.enabled = false;
        std::erase(breakpoints, disabled);
        breakpoints.push_back(breakpoint);
    }
    debugger_.setBreakpoints(std::move(breakpoints));
}

void BreakpointsPanel::toggleNode(const std::string& node) {
    std::vector<Breakpoint> breakpoints = debugger_.remembered().breakpoints;
    if (std::erase_if(breakpoints, [&](const Breakpoint& one) { return one.node == node && one.enabled; }) > 0) {
        debugger_.setBreakpoints(std::move(breakpoints));
    } else {
        toggle({.node = node});
    }
}

}  // namespace graphstep

#include "app/gui/debug/outputs_panel.h"

#include <QHeaderView>
#include <QTreeWidget>
#include <cmath>

#include "app/gui/debug/debugger.h"
#include "core/base/text.h"
#include "viewers/names.h"
#include "viewers/tensor/ranking.h"
#include "viewers/tensor/tensor_analysis.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr std::size_t mostRows = 500;

enum Column { Name, Type, Min, Max, Mean, Faults, Largest };

std::span<const ValueId> listedOutputs(const Graph& graph) {
    return std::span(graph.outputs).first(std::min(graph.outputs.size(), mostRows));
}

QString placeOfLargest(const Value& value, const ValueSummary* summary, const LabelsPointer& labels) {
    if (!value.isTensor() || value.tensor().size() < 2 || summary == nullptr || !summary->stats ||
        summary->stats->inf > 0 || summary->stats->min == summary->stats->max) {
        return {};
    }
    const std::optional<std::int64_t> element = findElement(value.tensor(), summary->stats->max);
    if (!element) {
        return {};
    }
    const TensorSlice line =
        lineOfScores(value.tensor(), [&](std::int64_t extent) { return labels && labels->fits(extent); });
    const QString label = labels ? labels->at(line.coordinate(*element, line.rowAxis), line.rows()) : QString();
    return qs(describe(unravel(*element, value.tensor().shape()))) + (label.isEmpty() ? "" : ' ' + label);
}

}  // namespace

OutputsPanel::OutputsPanel(Debugger& debugger, const ChooseTarget& choose)
    : debugger_(debugger),
      list_(listWithHint({"Output", "Type", "Min", "Max", "Mean", "NaN, Inf", "Largest at"},
                         "This model has no outputs.")) {
    setParent(list_);
    list_->setObjectName("outputs");
    elideNamesIn(*list_, Name);
    connect(&debugger, &Debugger::modelChanged, this, &OutputsPanel::refresh);
    connect(&debugger, &Debugger::snapshotChanged, this, &OutputsPanel::refresh);
    for (const auto signal : {&QTreeWidget::clicked, &QTreeWidget::activated}) {
        connect(list_, signal, this, [this, choose](const QModelIndex& index) {
            const Graph& graph = debugger_.model()->graph;
            if (const ValueId id = graph.outputs[index.row()]; id != noValue) {
                choose(GraphSelection::ofValue(&graph, id));
            }
        });
    }
}

void OutputsPanel::setLabels(LabelsPointer labels) {
    labels_ = std::move(labels);
    refresh();
}

void OutputsPanel::refresh() {
    list_->clear();
    if (!debugger_.model()) {
        return;
    }
    const Graph& graph = debugger_.model()->graph;
    const Snapshot* run = debugger_.snapshot().get();
    const auto real = [](double figure) { return std::isnan(figure) ? "–" : shortNumber(figure); };
    for (const ValueId id : listedOutputs(graph)) {
        const ValueSummary* summary = run != nullptr && id != noValue ? run->summary(graph, id) : nullptr;
        QStringList cells;
        if (id != noValue) {
            cells << qs(graph.value(id).name())
                  << qs(summary != nullptr ? describe(*summary) : describe(graph.value(id).type()));
        }
        const std::optional<Statistics> stats = summary != nullptr ? summary->stats : std::nullopt;
        if (stats) {
            cells << real(stats->min) << real(stats->max) << real(stats->mean)
                  << qs(groupedDigits(stats->nan) + ", " + groupedDigits(stats->inf));
        }
        QTreeWidgetItem* row = addRow(list_, cells);
        if (stats && stats->nan + stats->inf > 0) {
            row->setIcon(Faults, Theme::icon("break-nan", &ThemeColors::nan));
        }
    }
    for (int column = Name; column < Largest; ++column) {
        list_->resizeColumnToContents(column);
        list_->setColumnWidth(column, std::min(list_->columnWidth(column) + 14, 220));
    }
    findLargest();
}

void OutputsPanel::findLargest() {
    debugger_.query(
        "outputs",
        [this, run = debugger_.snapshot(), labels = labels_](RunHistory* history) -> Debugger::Reply {
            if (!run || history == nullptr || run->current() != nullptr) {
                return {};
            }
            const Graph& graph = run->model->graph;
            QStringList places;
            for (const ValueId id : listedOutputs(graph)) {
                places << (id != noValue
                               ? placeOfLargest(history->value(graph.value(id)), run->summary(graph, id), labels)
                               : QString());
            }
            return [this, places] {
                for (int row = 0; row < places.size(); ++row) {
                    list_->topLevelItem(row)->setText(Largest, places[row]);
                }
            };
        },
        // A click on the row gives the reason.
        [](const Error&) {});
}

}  // namespace graphstep

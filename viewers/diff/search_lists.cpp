#include "viewers/diff/search_lists.h"

#include <QHeaderView>
#include <QSignalBlocker>
#include <QTreeWidget>

#include "core/base/error.h"
#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr std::size_t mostRows = 5000;
constexpr int sampleIndex = Qt::UserRole;

template <typename T>
std::span<const T> listed(const std::vector<T>& all) {
    return std::span(all).first(std::min(all.size(), mostRows));
}

}  // namespace

SearchLists::SearchLists(QObject* parent)
    : QObject(parent),
      samples_(listWithHint({"Sample", "Error", "Cosine", "Top-1"}, "No set of samples was given.")),
      probes_(listWithHint({"Inputs", "Outcome", "Error"}, "No other inputs were tried.")) {
    samples_->setObjectName("samples");
    probes_->setObjectName("probes");
    for (QTreeWidget* list : {samples_, probes_}) {
        list->header()->setStretchLastSection(false);
        list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        for (int column = 1; column < list->columnCount(); ++column) {
            list->setColumnWidth(column, list->fontMetrics().horizontalAdvance('0') * 11);
        }
    }
    probes_->setSelectionMode(QAbstractItemView::NoSelection);
    connect(samples_, &QTreeWidget::itemSelectionChanged, this, [this] {
        if (const QTreeWidgetItem* row = samples_->selectedItems().value(0)) {
            const QVariant index = row->data(0, sampleIndex);
            emit sampleChosen(index.isValid() ? std::optional<std::size_t>(index.toULongLong()) : std::nullopt);
        }
    });
}

void SearchLists::setReport(const ReportPointer& report) {
    const QSignalBlocker quiet(samples_);
    samples_->clear();
    probes_->clear();
    if (report) {
        listProbes(report->probing);
    }
    if (report && report->sampling) {
        listSamples(*report->sampling);
    }
}

void SearchLists::listSamples(const Sampling& sampling) {
    QTreeWidgetItem* current = addRow(samples_, {"All " + qs(counted(std::ssize(sampling.samples), "sample"))});
    for (const SampleRecord& sample : listed(sampling.samples)) {
        QTreeWidgetItem* row =
            addRow(samples_, {qs(sample.name), qs(errorText(sample.relativeError)), qs(text("{:.5f}", sample.cosine)),
                              sample.top1Agreement ? qs(percentText(*sample.top1Agreement)) : "–"});
        row->setData(0, sampleIndex, qulonglong(sample.index));
        current = sampling.isOneSample && sample.name == sampling.shown ? row : current;
    }
    for (const SkippedSample& sample : listed(sampling.skipped)) {
        QTreeWidgetItem* row = addRow(samples_, {qs(sample.name + " is skipped: " + sample.reason)});
        row->setIcon(0, Theme::icon("warning", &ThemeColors::warning));
        row->setFirstColumnSpanned(true);
        row->setFlags(Qt::ItemIsEnabled);
    }
    samples_->setCurrentItem(current);
}

void SearchLists::listProbes(const Probing& probing) {
    using Outcome = ProbeRecord::Outcome;
    for (const ProbeRecord& probe : probing.probes) {
        QTreeWidgetItem* row = addRow(probes_, {qs(probe.inputs), qs(name(probe.outcome)),
                                                probe.outcome == Outcome::Invalid ? "–" : qs(errorText(probe.error))});
        row->setIcon(1, probe.outcome == Outcome::Match     ? Theme::icon("match", &ThemeColors::success)
                        : probe.outcome == Outcome::Diverge ? Theme::icon("error", &ThemeColors::error)
                                                            : Theme::icon("warning", &ThemeColors::warning));
    }
    for (const std::string& branch : listed(probing.untakenBranches)) {
        addRow(probes_, {qs(branch), "never ran", "–"})->setIcon(1, Theme::icon("warning", &ThemeColors::warning));
    }
}

}  // namespace graphstep

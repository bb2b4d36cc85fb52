#include "app/gui/debug/watches_panel.h"

#include <QHeaderView>
#include <QTreeWidget>

#include "app/gui/debug/debugger.h"
#include "app/gui/debug/value_lookup.h"
#include "core/base/text.h"
#include "core/graph/model_lookup.h"
#include "viewers/widgets.h"

namespace graphstep {

struct WatchesPanel::Reading {
    std::string name;
    std::optional<ValueSummary> summary;
    std::string whyNot;

    static Reading of(const std::string& name, const Model& model, const Snapshot* run, RunHistory* history) {
        const GraphSelection found = findValueNamed(model, run, name);
        if (found.isEmpty()) {
            return {name, {}, "not in the model"};
        }
        if (const ValueSummary* summary = run != nullptr ? run->summary(*found.graph, found.value) : nullptr) {
            return {name, *summary, {}};
        }
        try {
            const Value value = history != nullptr ? history->value(found.graph->value(found.value)) : Value();
            return value.isAbsent() ? Reading{name, {}, "no value yet"} : Reading{name, summarize(value), {}};
        } catch (const Error& error) {
            return {name, {}, error.what()};
        }
    }
};

WatchesPanel::WatchesPanel(Debugger& debugger)
    : EntryList({"Tensor", "Type", "Min", "Max", "Mean", "NaN", "Inf"},
                "Watch a tensor to follow its statistics while you step.", "Add: a tensor's name"),
      debugger_(debugger) {
    list()->header()->setDefaultSectionSize(90);
    list()->setColumnWidth(0, 170);
    list()->setColumnWidth(1, 140);
    list()->setColumnWidth(5, 60);
    list()->setColumnWidth(6, 60);
    connect(&debugger, &Debugger::watchesChanged, this, &WatchesPanel::refresh);
    connect(&debugger, &Debugger::snapshotChanged, this, &WatchesPanel::refresh);
    connect(&debugger, &Debugger::modelChanged, this, [this] { present({}); });
    connect(list(), &QTreeWidget::itemClicked, this, [this](const QTreeWidgetItem* row) {
        emit valueChosen(findValueNamed(*debugger_.model(), debugger_.snapshot().get(), row->text(0).toStdString()));
    });
}

void WatchesPanel::refresh() {
    debugger_.query("watches", [this, names = debugger_.remembered().watches, model = debugger_.model(),
                                run = debugger_.snapshot()](RunHistory* history) {
        std::vector<Reading> readings;
        for (const std::string& name : names) {
            readings.push_back(Reading::of(name, *model, run.get(), history));
        }
        return [this, readings] { present(readings); };
    });
}

void WatchesPanel::present(const std::vector<Reading>& readings) {
    list()->clear();
    std::map<std::string, std::uint64_t> hashes;
    for (const auto& [name, summary, whyNot] : readings) {
        QStringList cells{qs(name), qs(summary ? describe(*summary) : whyNot)};
        if (summary && summary->stats) {
            const Statistics& stats = *summary->stats;
            cells << shortNumber(stats.min) << shortNumber(stats.max) << shortNumber(stats.mean)
                  << qs(groupedDigits(stats.nan)) << qs(groupedDigits(stats.inf));
        }
        QTreeWidgetItem* row = addRow(list(), cells);
        hashes[name] = summary ? summary->hash : 0;
        QFont weight = font();
        weight.setBold(hashes_.contains(name) && hashes_[name] != hashes[name]);
        for (int column = 0; column < cells.size(); ++column) {
            row->setFont(column, weight);
        }
    }
    hashes_ = std::move(hashes);
}

void WatchesPanel::add(const std::string& written) {
    const Model& model = *debugger_.model();
    if (findValueNamed(model, debugger_.snapshot().get(), written).isEmpty()) {
        fail(ErrorKind::InvalidInput, "no tensor is called '{}'{}", written, suggestion(written, valueNames(model)));
    }
    std::vector<std::string> watches = debugger_.remembered().watches;
    if (std::ranges::count(watches, written) == 0) {
        watches.push_back(written);
        debugger_.setWatches(std::move(watches));
    }
}

void WatchesPanel::remove(const std::vector<int>& rows) {
    std::vector<std::string> watches = debugger_.remembered().watches;
    for (const int row : rows) {
        std::erase(watches, list()->topLevelItem(row)->text(0).toStdString());
    }
    debugger_.setWatches(std::move(watches));
}

}  // namespace graphstep

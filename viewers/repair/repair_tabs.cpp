#include "viewers/repair/repair_tabs.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QGuiApplication>
#include <QHeaderView>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QTreeWidget>
#include <algorithm>

#include "core/base/text.h"
#include "viewers/names.h"
#include "viewers/widgets.h"

namespace graphstep {

RepairTabs::RepairTabs()
    : regions_(
          listWithHint({"Region of A", "Why", "Weights", "Reason"}, "The regions that are taken from A appear here.")),
      outputs_(listWithHint({"Output", "", "Relative error", "Largest difference", "Cosine", "Top-1 agreement"},
                            "The outputs before and after appear here.")),
      tool_(new QComboBox),
      list_(new QPlainTextEdit) {
    setDocumentMode(true);
    regions_->setObjectName("widenedRegions");
    outputs_->setObjectName("repairedOutputs");
    elideNamesIn(*regions_, 0);
    elideNamesIn(*outputs_, 0);
    regions_->setColumnWidth(0, 310);
    for (const int column : {1, 2}) {
        regions_->header()->setSectionResizeMode(column, QHeaderView::ResizeToContents);
    }
    outputs_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    outputs_->header()->setSectionResizeMode(0, QHeaderView::Interactive);
    addTab(regions_, "Widened");
    addTab(outputs_, "Before and After");
    addTab(makeListTab(), "List for Your Tool");
    connect(regions_, &QTreeWidget::currentItemChanged, this, [this](QTreeWidgetItem* row) {
        if (row != nullptr) {
            emit nodesChosen(ranked_.at(regions_->indexOfTopLevelItem(row)).a);
        }
    });
}

QWidget* RepairTabs::makeListTab() {
    tool_->setObjectName("listTool");
    tool_->setAccessibleName("Tool");
    tool_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    list_->setObjectName("exclusionList");
    list_->setReadOnly(true);
    list_->setFrameShape(QFrame::NoFrame);
    list_->setFont(monospaceFont());
    list_->setPlaceholderText("The nodes for your converter to leave alone appear here.");
    auto* copy = new QPushButton(Theme::icon("copy"), "Copy");
    connect(copy, &QPushButton::clicked, this,
            [this] { QGuiApplication::clipboard()->setText(tool_->currentData().toString()); });
    connect(tool_, &QComboBox::currentIndexChanged, this, [this, copy](int index) {
        list_->setPlainText(tool_->currentData().toString());
        copy->setEnabled(index >= 0);
    });
    copy->setEnabled(false);

    auto* row = new QHBoxLayout;
    row->setContentsMargins(6, 6, 6, 6);
    row->addWidget(tool_);
    row->addWidget(copy);
    row->addStretch();
    auto* tab = new QWidget;
    auto* column = new QVBoxLayout(tab);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(row);
    column->addWidget(list_);
    row->setSpacing(6);
    return tab;
}

void RepairTabs::setReport(std::shared_ptr<const RepairReport> report) {
    regions_->clear();
    outputs_->clear();
    tool_->clear();
    report_ = std::move(report);
    ranked_ = report_ ? report_->rankedRegions() : std::vector<WidenedRegion>();
    setTabText(0, ranked_.empty() ? "Widened" : QString("Widened (%1)").arg(ranked_.size()));
    if (report_) {
        fillRegions();
        fillOutputs();
        fillLists();
    }
}

void RepairTabs::fillRegions() {
    for (const WidenedRegion& region : ranked_) {
        addRow(regions_, {qs(printable(region.name)), qs(name(region.why)),
                          region.share > 0 ? qs(percentText(region.share)) : "", forWindow(printable(region.reason))});
    }
    regions_->setCurrentItem(regions_->topLevelItem(0));
}

void RepairTabs::fillOutputs() {
    for (const std::vector<std::string>& row : report_->outputRows()) {
        QStringList cells;
        std::ranges::for_each(row, [&](const std::string& cell) { cells << qs(printable(cell)); });
        addRow(outputs_, cells);
    }
}

void RepairTabs::fillLists() {
    for (const ExclusionList& list : report_->lists) {
        tool_->addItem(qs(list.tool), qs(list.python(ExclusionList::Lines::OneForEachName)));
    }
    QStringList nodes;
    std::ranges::for_each(report_->widened(), [&](const std::string& node) { nodes << qs(printable(node)); });
    if (!nodes.isEmpty()) {
        tool_->addItem("The nodes of A, one to a line", nodes.join('\n'));
    }
}

void RepairTabs::showRegionOf(const std::string& node) {
    const auto holds = [&](const WidenedRegion& region) { return std::ranges::count(region.a, node) > 0; };
    const int current = regions_->indexOfTopLevelItem(regions_->currentItem());
    if (current < 0 || !holds(ranked_.at(current))) {
        const QSignalBlocker quiet(this);
        regions_->setCurrentItem(regions_->topLevelItem(int(std::ranges::find_if(ranked_, holds) - ranked_.begin())));
    }
}

}  // namespace graphstep

#include "viewers/diff/pair_inspector.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QScrollBar>
#include <QTextBrowser>

#include "core/base/text.h"
#include "core/graph/python_source.h"
#include "core/graph/traits.h"
#include "core/layout/labels.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/inspector_markup.h"
#include "viewers/names.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

using namespace markup;
using State = PairDetails::SettingRow::State;

constexpr std::size_t mostBlocks = 24;

QString tinted(const QColor& tint, double amount) {
    return " bgcolor='" + blend(Theme::colors().surface, tint, amount).name() + "'";
}

QString sideBySide(const QString& label, const std::array<QString, 2>& cells, const QString& tint = {}) {
    return "<tr" + tint + "><td width='26%' style='padding-right:8px'>" + label + "</td><td width='37%'>" +
           cells[SideA] + "</td><td width='37%'>" + cells[SideB] + "</td></tr>";
}

QString settingRow(const PairDetails::SettingRow& setting) {
    const ThemeColors& colors = Theme::colors();
    const auto cell = [&](Side side) {
        const std::string& value = setting.values[side];
        const QString content = value.empty() ? muted("–") : escaped(layout::shortened(value, 200));
        return setting.state == State::Different ? "<b>" + content + "</b>" : content;
    };
    const QString name = breakable(setting.name);
    return setting.state == State::Alike
               ? sideBySide(name, {cell(SideA), cell(SideB)})
               : sideBySide("<b>≠</b>&nbsp;" + name, {cell(SideA), cell(SideB)},
                            tinted(setting.state == State::Different ? colors.error : colors.warning, 0.2));
}

/// The pair that holds what a quantiser of B gives, or else what it reads.
std::optional<std::size_t> pairAt(const DiffReport& report, const Node* quantizer) {
    if (quantizer == nullptr ||
        (familyOf(*quantizer) != Family::Quantize && familyOf(*quantizer) != Family::FakeQuantize)) {
        return std::nullopt;
    }
    std::optional<std::size_t> read;
    for (std::size_t index = 0; index < report.pairs.size(); ++index) {
        const Graph& graph = *report.pairs[index].b.graph;
        const ValueId value = report.pairs[index].b.value;
        const auto makerOf = [&](ValueId id) {
            return id != noValue && graph.value(id).producer != noNode ? &graph.nodes[graph.value(id).producer]
                                                                       : nullptr;
        };
        const Node* maker = makerOf(value);
        if (maker == quantizer ||
            (maker != nullptr && familyOf(*maker) == Family::Dequantize && makerOf(maker->input(0)) == quantizer)) {
            return index;
        }
        const auto isIt = [&](NodeId consumer) { return &graph.nodes[consumer] == quantizer; };
        read = quantizer->input(0) == value && std::ranges::any_of(graph.value(value).consumers, isIt) ? index : read;
    }
    return read;
}

QString anchor(const char* scheme, std::size_t index, const QString& content) {
    return QString("<a style='text-decoration:none' href='%1:%2'>").arg(scheme).arg(index) +
           coloured(content, Theme::colors().accent) + "</a>";
}

}  // namespace

PairInspector::PairInspector() : showOutput_(new QPushButton("Show the Output")), page_(new QTextBrowser) {
    page_->setObjectName("pairInspector");
    page_->setFrameShape(QFrame::NoFrame);
    page_->setOpenLinks(false);
    page_->setPlaceholderText("Choose a node to see its attributes and weights in A and B.");
    showOutput_->hide();
    auto* bar = new QHBoxLayout;
    bar->setContentsMargins(6, 2, 4, 2);
    bar->setSpacing(4);
    bar->addWidget(showOutput_);
    bar->addStretch();
    for (const Side side : bothSides) {
        const QString letter = side == SideA ? "A" : "B";
        debug_[side] =
            new QPushButton(Theme::icon("step-into", &ThemeColors::accent), "Debug " + letter + " from Here");
        debug_[side]->setToolTip("Open " + letter + " in the debugger, on the same inputs and stopped at this node");
        connect(debug_[side], &QPushButton::clicked, this, [this, side] { emit debugRequested(side); });
        bar->addWidget(debug_[side]);
    }
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addLayout(bar);
    column->addWidget(page_, 1);
    // The buttons must not set the width of the window.
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);

    connect(showOutput_, &QPushButton::clicked, this, [this] { emit weightChosen(nullptr); });
    connect(page_, &QTextBrowser::anchorClicked, this, [this](const QUrl& url) {
        if (const std::size_t index = url.path().toUInt(); url.scheme() == "steps") {
            emit stepsRequested(index);
        } else if (index < links_.size()) {
            emit weightChosen(links_[index]);
        }
    });
    connect(&Theme::instance(), &Theme::changed, this, &PairInspector::refresh);
}

void PairInspector::setDetails(ReportPointer report, PairDetails details, const std::array<const Node*, 2>& first) {
    report_ = std::move(report);
    details_ = std::move(details);
    const auto rank = [&](const PairDetails::Block& block) {
        const auto isFirst = [&](Side side) { return first[side] != nullptr && block.nodes[side] == first[side]; };
        return isFirst(SideB) ? 0 : isFirst(SideA) ? 1 : 2;
    };
    std::ranges::stable_sort(details_.blocks, {}, rank);
    page_->verticalScrollBar()->setValue(0);
    setShownWeight(nullptr);
}

void PairInspector::clear() {
    setDetails(nullptr, {}, {});
}

void PairInspector::setDebuggable(Side side, bool isDebuggable) {
    debug_[side]->setEnabled(isDebuggable);
}

void PairInspector::setShownWeight(const PairDetails::WeightRow* weight) {
    shown_ = weight;
    showOutput_->setVisible(weight != nullptr);
    refresh();
}

const PairDetails::WeightRow* PairInspector::findWeight(const ValueInfo& info) const {
    for (const PairDetails::Block& block : details_.blocks) {
        for (const PairDetails::WeightRow& weight : block.weights) {
            if (std::ranges::count(weight.infos, &info) > 0) {
                return &weight;
            }
        }
    }
    return nullptr;
}

void PairInspector::refresh() {
    const int position = page_->verticalScrollBar()->value();
    links_.clear();
    QString rows;
    for (const PairDetails::Block& block :
         std::span(details_.blocks).first(std::min(details_.blocks.size(), mostBlocks))) {
        rows += blockRows(block);
    }
    if (details_.blocks.size() > mostBlocks) {
        rows += "<tr><td colspan='3'>" +
                muted("and " + counted(std::int64_t(details_.blocks.size() - mostBlocks), "more node")) + "</td></tr>";
    }
    page_->setHtml(rows.isEmpty() ? rows : "<table width='100%' cellspacing='0' cellpadding='2'>" + rows + "</table>");
    page_->verticalScrollBar()->setValue(position);
}

QString PairInspector::blockRows(const PairDetails::Block& block) {
    std::array<QString, 2> titles;
    for (const Side side : bothSides) {
        const Node* node = block.nodes[side];
        const QString name =
            node != nullptr ? elidedName(qs(printable(node->name)), fontMetrics(), width() * 37 / 100 - 20) : QString();
        titles[side] = node == nullptr
                           ? muted("–")
                           : muted(side == SideA ? "A " : "B ") + "<b>" + escaped(layout::shortened(node->op, 40)) +
                                 "</b><br>" + coloured(name, Theme::colors().mutedText);
    }
    QString rows = sideBySide({}, titles, " bgcolor='" + Theme::colors().window.name() + "'");
    if (const std::optional<std::size_t> pair = pairAt(*report_, block.nodes[SideB])) {
        rows += sideBySide(muted("steps"), {muted("–"), anchor("steps", *pair, "Show the histogram")});
    }
    // What differs comes first, then where it came from, then the rest.
    for (const State state : {State::Different, State::OneSided}) {
        for (const PairDetails::SettingRow& setting : block.settings) {
            rows += setting.state == state ? settingRow(setting) : QString();
        }
    }
    for (const PairDetails::WeightRow& weight :
         std::span(block.weights).first(std::min(block.weights.size(), mostRows))) {
        rows += weightRow(weight);
    }
    for (const Side side : bothSides) {
        if (const std::vector<PythonFrame> stack =
                block.nodes[side] != nullptr ? pythonStackOf(*block.nodes[side]) : std::vector<PythonFrame>();
            !stack.empty()) {
            rows += "<tr><td colspan='3'>" + escaped(describePythonSource(*block.nodes[side])) + "</td></tr>" +
                    sourceRow(blamedFrame(stack), (side == SideA ? report_->a : report_->b).path, 3);
            break;
        }
    }
    for (const PairDetails::SettingRow& setting : block.settings) {
        rows += setting.state == State::Alike ? settingRow(setting) : QString();
    }
    return rows;
}

QString PairInspector::weightRow(const PairDetails::WeightRow& weight) {
    const ThemeColors& colors = Theme::colors();
    std::array<QString, 2> cells;
    for (const Side side : bothSides) {
        cells[side] =
            weight.infos[side] == nullptr ? muted("–") : anchor("weight", links_.size(), qs(weight.descriptions[side]));
    }
    links_.push_back(&weight);
    const bool differs = weight.error.value_or(0) != 0;
    if (weight.error) {
        cells[SideB] += " " + (differs ? "<b>error&nbsp;" + qs(errorText(*weight.error)) + "</b>" : muted("equal")) +
                        (weight.note.empty() ? "" : muted(" once " + weight.note));
    }
    return sideBySide((differs ? "<b>≠</b>&nbsp;" : "") + breakable(weight.role), cells,
                      &weight == shown_ ? tinted(colors.accent, 0.2)
                      : weight.isBlamed ? tinted(colors.error, 0.2)
                      : differs         ? tinted(colors.warning, 0.2)
                                        : QString());
}

}  // namespace graphstep

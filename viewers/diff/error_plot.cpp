#include "viewers/diff/error_plot.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>
#include <map>

#include "core/graph/roles.h"
#include "viewers/graph/diagram_style.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

double localError(const TensorPair& pair) {
    return pair.local ? pair.local->relative : 0;
}

/// By ValueId: whether it is computed from weights, from sizes, or from integer inputs without any weight of floats.
std::vector<bool> findBookkeeping(const Graph& graph) {
    const std::vector<Role> roles = rolesOf(graph);
    std::vector<bool> isSignal(graph.values.size());
    for (std::size_t id = 0; id < graph.values.size(); ++id) {
        const ValueInfo& value = graph.values[id];
        const bool isReal = value.quantization || !(isInteger(value.type().dtype) || value.type().dtype == DType::Bool);
        isSignal[id] = isReal && (value.weight ? value.weight->size() > 1 : value.producer == noNode);
    }
    for (const Node& node : graph.nodes) {
        const bool hasSignal = std::ranges::any_of(node.dependencies(), [&](ValueId id) { return isSignal[id]; });
        for (const ValueId id : node.outputs) {
            if (id != noValue) {
                isSignal[id] = (isSignal[id] || hasSignal) && roles[id] != Role::Sizes;
            }
        }
    }
    std::vector<bool> isBookkeeping;
    for (std::size_t id = 0; id < graph.values.size(); ++id) {
        isBookkeeping.push_back(roles[id] != Role::Data || !isSignal[id]);
    }
    return isBookkeeping;
}

std::vector<std::size_t> pairsToPlot(const DiffReport& report) {
    std::map<const Graph*, std::vector<bool>> bookkeeping;
    std::vector<std::size_t> plotted;
    for (std::size_t index = 0; index < report.pairs.size(); ++index) {
        const TensorPair& pair = report.pairs[index];
        if (!bookkeeping.contains(pair.a.graph)) {
            bookkeeping[pair.a.graph] = findBookkeeping(*pair.a.graph);
        }
        if (!bookkeeping[pair.a.graph][pair.a.value] || pair.total.relative != 0 || pair.status != PairStatus::Match ||
            pair.isOutput) {
            plotted.push_back(index);
        }
    }
    return plotted;
}

}  // namespace

ErrorPlot::ErrorPlot() {
    setAccessibleName("Error along the graph");
    setMinimumHeight(90);
    setCursor(Qt::PointingHandCursor);
}

void ErrorPlot::setReport(ReportPointer report) {
    report_ = std::move(report);
    current_.reset();
    plotted_ = report_ ? pairsToPlot(*report_) : std::vector<std::size_t>();
    lowest_ = -8;
    highest_ = 0;
    for (const std::size_t i : plotted_) {
        if (const double error = std::max(report_->pairs[i].total.relative, localError(report_->pairs[i]));
            error > 1 && std::isfinite(error)) {
            highest_ = std::clamp(2 * int(std::ceil(std::log10(error) / 2)), highest_, 4);
        }
    }
    update();
}

void ErrorPlot::setCurrent(std::optional<std::size_t> pair) {
    current_ = pair;
    update();
}

QRectF ErrorPlot::area() const {
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("1e-08") + 12, fontMetrics().height() + 16, -10, -9);
}

double ErrorPlot::xOf(std::size_t pair) const {
    return xOfSlot(std::min<std::size_t>(std::ranges::lower_bound(plotted_, pair) - plotted_.begin(), count() - 1));
}

double ErrorPlot::xOfSlot(std::size_t slot) const {
    return area().left() + (double(slot) + 0.5) / double(count()) * area().width();
}

double ErrorPlot::yOf(double error) const {
    const double power = std::isnan(error) ? highest_ : std::clamp<double>(std::log10(error), lowest_, highest_);
    return area().bottom() - (power - lowest_) / (highest_ - lowest_) * area().height();
}

std::size_t ErrorPlot::pairAt(double x) const {
    const auto under = [&](double place) {
        const double index = (place - area().left()) / area().width() * double(count());
        return std::ptrdiff_t(std::clamp(index, 0.0, double(count() - 1)));
    };
    const double reach = double(count()) > area().width() / 3 ? 2 : 0;
    const auto first = plotted_.begin();
    return *std::ranges::max_element(first + under(x - reach), first + under(x + reach) + 1, {},
                                     [this](std::size_t pair) { return localError(report_->pairs[pair]); });
}

void ErrorPlot::paintAxes(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const QRectF plot = area();
    const int line = fontMetrics().height();
    const int stride = plot.height() / (highest_ - lowest_) * 2 >= line ? 2 : 4;
    for (int power = lowest_; power <= highest_; power += stride) {
        const double y = std::round(yOf(std::pow(10.0, power)));
        painter.fillRect(QRectF(plot.left(), y, plot.width(), 1),
                         withAlpha(colors.border, power == lowest_ ? 255 : 110));
        painter.setPen(colors.mutedText);
        painter.drawText(QRectF(0, y - line / 2.0, plot.left() - 6, line), Qt::AlignRight | Qt::AlignVCenter,
                         power == 0 ? "1" : QString("1e%1").arg(power));
    }
    int x = width() - 10;
    const auto key = [&](const QString& word) {
        x -= fontMetrics().horizontalAdvance(word);
        painter.drawText(x, 5 + fontMetrics().ascent(), word);
        x -= 34;
        return x + 16;
    };
    const int bars = key("local");
    int offset = 0;
    for (const DiffStatus status : {DiffStatus::Match, DiffStatus::Inherited, DiffStatus::Culprit}) {
        painter.fillRect(bars + std::exchange(offset, offset + 5), 8, 4, line - 6, statusColor(status, colors));
    }
    painter.fillRect(key("total"), 4 + line / 2, 14, 2, colors.accent);
    QFont bold = font();
    bold.setBold(true);
    painter.setFont(bold);
    painter.setPen(colors.text);
    painter.drawText(QRect(8, 5, x - 8, line), Qt::AlignLeft, "Relative error along the graph");
}

void ErrorPlot::paintErrors(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const QRectF plot = area();
    const double slot = plot.width() / double(count());
    const bool showsCurrent = current_ && std::ranges::binary_search(plotted_, *current_);
    if (showsCurrent) {
        const double width = std::clamp(slot, 3.0, 28.0);
        painter.fillRect(QRectF(xOf(*current_) - width / 2, plot.top() - 4, width, plot.height() + 8),
                         withAlpha(colors.accent, 55));
    }
    // With more pairs than pixels, each column shows the worst of its own.
    const auto perColumn = std::size_t(std::ceil(1 / slot));
    QPolygonF total;
    for (std::size_t first = 0; first < count(); first += perColumn) {
        DiffStatus status = DiffStatus::Match;
        double local = 0;
        double top = plot.bottom();
        for (const std::size_t index : std::span(plotted_).subspan(first, std::min(perColumn, count() - first))) {
            const TensorPair& pair = report_->pairs[index];
            status = std::max(status, diffStatus(pair.status));
            local = std::max(local, localError(pair));
            top = std::min(top, yOf(pair.total.relative));
        }
        const double width = std::clamp(slot * 0.6, status == DiffStatus::Culprit ? 3.0 : 1.0, 14.0);
        const double height = std::max(2.0, plot.bottom() - yOf(local));
        painter.fillRect(QRectF(xOfSlot(first) - width / 2, plot.bottom() - height, width, height),
                         statusColor(status, colors));
        total << QPointF(xOfSlot(first), top);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colors.accent, 1.8, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(total);
    if (showsCurrent) {
        painter.setBrush(colors.surface);
        painter.drawEllipse(QPointF(xOf(*current_), yOf(report_->pairs[*current_].total.relative)), 3, 3);
    }
}

void ErrorPlot::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colors().surface);
    paintAxes(painter);
    if (count() > 0 && !area().isEmpty()) {
        paintErrors(painter);
    }
}

bool ErrorPlot::event(QEvent* event) {
    const auto* help = dynamic_cast<QHelpEvent*>(event);
    if (help == nullptr || count() == 0) {
        return QWidget::event(event);
    }
    const TensorPair& pair = report_->pairs[pairAt(help->x())];
    QToolTip::showText(help->globalPos(),
                       plainToolTip(qs(regionName(pair.a) + "\ntotal " + errorText(pair.total.relative) + ", local " +
                                       (pair.local ? errorText(pair.local->relative) : "unknown"))),
                       this);
    return true;
}

void ErrorPlot::mousePressEvent(QMouseEvent* event) {
    mouseMoveEvent(event);
}

void ErrorPlot::mouseMoveEvent(QMouseEvent* event) {
    if (count() > 0 && pairAt(event->position().x()) != current_) {
        emit pairChosen(pairAt(event->position().x()));
    }
}

}  // namespace graphstep

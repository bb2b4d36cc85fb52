#include "viewers/diff/pair_scatter.h"

#include <QPainter>
#include <algorithm>
#include <cmath>

#include "viewers/tensor/axis_ticks.h"
#include "viewers/widgets.h"

namespace graphstep {

Scatter Scatter::of(const Tensor& a, const Tensor& b) {
    Scatter result{ValueRange::of(a, *statistics(a)).with(ValueRange::of(b, *statistics(b))),
                   std::vector<std::int64_t>(std::size_t{side} * side)};
    const auto cell = [&](double real) { return std::min(side - 1, int(result.range.fraction(real) * side)); };
    std::vector<double> others;
    scanReals(a, 0, a.size(), [&](std::int64_t first, std::span<const double> reals) {
        others.resize(reals.size());
        readReals(b, first, std::ssize(reals), others.data());
        for (std::size_t i = 0; i < reals.size(); ++i) {
            if (std::isfinite(reals[i]) && std::isfinite(others[i])) {
                ++result.counts[cell(others[i]) * side + cell(reals[i])];
            }
        }
        return true;
    });
    return result;
}

void ScatterView::setScatter(Scatter scatter) {
    scatter_ = std::move(scatter);
    update();
}

void ScatterView::paintEvent(QPaintEvent*) {
    const ThemeColors& colors = Theme::colors();
    QPainter painter(this);
    painter.fillRect(rect(), colors.surface);
    const int line = fontMetrics().height();
    const QRectF plot = QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("-0.00005") + 10, 10, -24, -line - 8);
    if (scatter_.counts.empty() || plot.isEmpty()) {
        return;
    }
    paintTicksBelow(painter, plot, scatter_.range);
    paintTicksBeside(painter, plot, scatter_.range);
    painter.setPen(colors.border);
    painter.drawRect(plot);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colors.mutedText, 1, Qt::DashLine));
    painter.drawLine(plot.bottomLeft(), plot.topRight());
    const QRectF corners = plot.adjusted(6, 2, -6, -2);
    painter.drawText(corners, Qt::AlignLeft | Qt::AlignTop, "↑ B");
    painter.drawText(corners, Qt::AlignRight | Qt::AlignBottom, "A →");

    const double densest = std::log1p(double(std::ranges::max(scatter_.counts)));
    for (int cell = 0; cell < std::ssize(scatter_.counts); ++cell) {
        if (const std::int64_t count = scatter_.counts[cell]; count > 0) {
            const auto [row, column] = std::div(cell, Scatter::side);
            const QPointF centre(plot.left() + plot.width() * (column + 0.5) / Scatter::side,
                                 plot.bottom() - plot.height() * (row + 0.5) / Scatter::side);
            painter.fillRect(QRectF(centre - QPointF(1.5, 1.5), QSizeF(3, 3)),
                             withAlpha(colors.accent, int(110 + 145 * std::log1p(double(count)) / densest)));
        }
    }
}

}  // namespace graphstep

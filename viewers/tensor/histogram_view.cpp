#include "viewers/tensor/histogram_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "viewers/tensor/axis_ticks.h"
#include "viewers/widgets.h"

namespace graphstep {

HistogramView::HistogramView(QWidget* parent) : QWidget(parent), logarithmic_(new QCheckBox("Log counts")) {
    setMouseTracking(true);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 2, 8, 4);
    layout->addWidget(logarithmic_, 0, Qt::AlignTop | Qt::AlignRight);
    connect(logarithmic_, &QCheckBox::toggled, this, qOverload<>(&QWidget::update));
}

void HistogramView::setDistribution(Distribution distribution) {
    shown_ = std::move(distribution);
    update();
}

QRectF HistogramView::area() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(20, (shown_.steps ? 2 : 1) * line + 12, -20, -line - 6);
}

void HistogramView::paintBars(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const QRectF plot = area();
    const bool isPair = !shown_.second.counts.empty();
    const std::int64_t tallest =
        std::max(std::ranges::max(shown_.first.counts), isPair ? std::ranges::max(shown_.second.counts) : 0);
    const auto scaled = [this](std::int64_t count) {
        return logarithmic_->isChecked() ? std::log1p(double(count)) : double(count);
    };
    const double pitch = plot.width() / double(shown_.first.counts.size());
    const double width = std::max(1.0, (pitch - 1) / (isPair ? 2 : 1));
    const auto paint = [&](const Histogram& bars, double x, const QColor& colour) {
        for (const std::int64_t count : bars.counts) {
            // A lone outlier must stay visible beside millions.
            const double height = count == 0 ? 0 : std::max(3.0, plot.height() * scaled(count) / scaled(tallest));
            painter.fillRect(QRectF(x, plot.bottom() - height, width, height), colour);
            x += pitch;
        }
    };
    paint(shown_.first, plot.left(), colors.accent);
    paint(shown_.second, plot.left() + width, colors.warning);

    int x = 8;
    painter.setPen(colors.mutedText);
    if (isPair) {
        for (const auto& [letter, colour] : {std::pair{"A", colors.accent}, {"B", colors.warning}}) {
            painter.fillRect(x, 7, 10, 10, colour);
            painter.drawText(x + 14, 4 + fontMetrics().ascent(), letter);
            x += 36;
        }
    }
    painter.drawText(x, 4 + fontMetrics().ascent(), "Tallest bar: " + qs(counted(tallest, "element")));
}

void HistogramView::paintSteps(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const QuantizerSteps& steps = *shown_.steps;
    const ValueRange& range = shown_.first.range;
    const QRectF plot = area();
    const auto xOf = [&](double value) { return plot.left() + plot.width() * range.fraction(value); };
    const QRectF covered(QPointF(xOf(steps.range.low), plot.top()), QPointF(xOf(steps.range.high), plot.bottom()));
    painter.fillRect(covered, withAlpha(colors.producer, 18));
    const double count = (range.high - range.low) / steps.step;
    const double first = std::max(0.0, std::floor((range.low - steps.range.low) / steps.step));
    const double slack = steps.step / 100;
    for (int index = 0; count < plot.width() / 2.5 && index <= count + 1; ++index) {
        const double value = steps.range.low + (first + index) * steps.step;
        if (value >= range.low - slack && value <= std::min(range.high, steps.range.high) + slack) {
            const double length = count < plot.width() / 12 ? plot.height() : 6;
            painter.fillRect(QRectF(std::round(xOf(value)), plot.top(), 1, length), withAlpha(colors.producer, 150));
        }
    }
    painter.setPen(QPen(colors.producer, 1.5, Qt::DashLine));
    for (const double end : {steps.range.low, steps.range.high}) {
        if (end >= range.low && end <= range.high) {
            painter.drawLine(QPointF(xOf(end), plot.top()), QPointF(xOf(end), plot.bottom()));
        }
    }
    const std::string caption =
        text("Steps of {:.4g} from {:.4g} to {:.4g}{}{}, by {}", steps.step, steps.range.low, steps.range.high,
             steps.variesByChannel ? " in the coarsest channel" : "",
             shown_.clipped > 0 ? ", " + counted(shown_.clipped, "element") + " clipped" : "", printable(steps.node));
    painter.drawText(8, 6 + fontMetrics().height() + fontMetrics().ascent(),
                     fontMetrics().elidedText(qs(caption), Qt::ElideRight, width() - 16));
}

void HistogramView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colors().surface);
    if (shown_.first.counts.empty() || area().isEmpty()) {
        return;
    }
    if (shown_.steps) {
        paintSteps(painter);
    }
    paintBars(painter);
    painter.setPen(Theme::colors().border);
    painter.drawLine(area().bottomLeft(), area().bottomRight());
    paintTicksBelow(painter, area(), shown_.first.range);
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
    const auto bins = double(shown_.first.counts.size());
    const double bin = std::floor((event->position().x() - area().left()) / area().width() * bins);
    if (bin >= 0 && bin < bins) {
        const ValueRange& range = shown_.first.range;
        QString tip = QString("%1 to %2: %3")
                          .arg(shortNumber(range.at(bin / bins)), shortNumber(range.at((bin + 1) / bins)),
                               qs(counted(shown_.first.counts[std::size_t(bin)], "element")));
        if (!shown_.second.counts.empty()) {
            tip += " in A, " + qs(groupedDigits(shown_.second.counts[std::size_t(bin)])) + " in B";
        }
        QToolTip::showText(event->globalPosition().toPoint(), tip, this);
    }
}

}  // namespace graphstep

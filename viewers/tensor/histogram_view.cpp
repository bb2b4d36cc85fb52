#include "viewers/tensor/histogram_view.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {

HistogramView::HistogramView(QWidget* parent) : QWidget(parent), logarithmic_(new QCheckBox("Log counts")) {
    setMouseTracking(true);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(8, 4, 8, 4);
    layout->addWidget(logarithmic_, 0, Qt::AlignTop | Qt::AlignRight);
    connect(logarithmic_, &QCheckBox::toggled, this, qOverload<>(&QWidget::update));
}

void HistogramView::setHistogram(Histogram histogram) {
    histogram_ = std::move(histogram);
    update();
}

QRectF HistogramView::area() const {
    return QRectF(rect()).adjusted(8, fontMetrics().height() + 14, -8, -fontMetrics().height() - 8);
}

void HistogramView::paintEvent(QPaintEvent*) {
    const ThemeColors& colors = Theme::colors();
    QPainter painter(this);
    painter.fillRect(rect(), colors.surface);
    if (histogram_.counts.empty()) {
        return;
    }
    const QRectF plot = area();
    const std::int64_t tallest = std::ranges::max(histogram_.counts);
    const auto scaled = [this](std::int64_t count) {
        return logarithmic_->isChecked() ? std::log1p(double(count)) : double(count);
    };
    const double binWidth = plot.width() / double(histogram_.counts.size());
    double x = plot.left();
    for (const std::int64_t count : histogram_.counts) {
        // A lone outlier must stay visible beside millions.
        const double height = count == 0 ? 0 : std::max(2.0, plot.height() * scaled(count) / scaled(tallest));
        painter.fillRect(QRectF(x, plot.bottom() - height, std::max(1.0, binWidth - 1), height), colors.accent);
        x += binWidth;
    }
    painter.setPen(colors.border);
    painter.drawLine(plot.bottomLeft(), plot.bottomRight());
    painter.setPen(colors.mutedText);
    painter.drawText(QPointF(plot.left(), plot.top() - 8), "Tallest bar: " + qs(counted(tallest, "element")));
    const QRectF axis(plot.left(), plot.bottom() + 3, plot.width(), fontMetrics().height());
    painter.drawText(axis, Qt::AlignLeft, shortNumber(histogram_.range.low));
    painter.drawText(axis, Qt::AlignHCenter, shortNumber(histogram_.range.at(0.5)));
    painter.drawText(axis, Qt::AlignRight, shortNumber(histogram_.range.high));
}

void HistogramView::mouseMoveEvent(QMouseEvent* event) {
    const auto bins = double(histogram_.counts.size());
    const double bin = std::floor((event->position().x() - area().left()) / area().width() * bins);
    if (bin >= 0 && bin < bins) {
        QToolTip::showText(
            event->globalPosition().toPoint(),
            QString("%1 to %2: %3")
                .arg(shortNumber(histogram_.range.at(bin / bins)), shortNumber(histogram_.range.at((bin + 1) / bins)),
                     qs(counted(histogram_.counts[std::size_t(bin)], "element"))),
            this);
    }
}

}  // namespace graphstep

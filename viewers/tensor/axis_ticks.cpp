#include "viewers/tensor/axis_ticks.h"

#include <QPainter>
#include <cmath>

#include "viewers/widgets.h"

namespace graphstep {

std::vector<double> roundNumbersIn(const ValueRange& range, double most, double finest) {
    const double least = std::max(finest, (range.high - range.low) / std::max(most, 1.0));
    if (!std::isnormal(least)) {
        return range.low == range.high ? std::vector{range.low} : std::vector{range.low, range.high};
    }
    const double decade = std::pow(10.0, std::floor(std::log10(least)));
    const double step = decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    const double first = std::ceil(range.low / step);
    std::vector<double> numbers;
    for (int count = 0; count <= most + 1 && (first + count) * step <= range.high; ++count) {
        numbers.push_back((first + count) * step);
    }
    return numbers;
}

void paintTicksBelow(QPainter& painter, const QRectF& plot, const ValueRange& range) {
    painter.setPen(Theme::colors().mutedText);
    for (const double number : roundNumbersIn(range, plot.width() / 64)) {
        const double x = plot.left() + plot.width() * range.fraction(number);
        painter.drawLine(QPointF(x, plot.bottom()), QPointF(x, plot.bottom() + 3));
        painter.drawText(QRectF(x - 50, plot.bottom() + 3, 100, 40), Qt::AlignHCenter | Qt::AlignTop,
                         shortNumber(number));
    }
}

void paintTicksBeside(QPainter& painter, const QRectF& plot, const ValueRange& range) {
    painter.setPen(Theme::colors().mutedText);
    for (const double number : roundNumbersIn(range, plot.height() / 22)) {
        const double y = plot.bottom() - plot.height() * range.fraction(number);
        painter.drawLine(QPointF(plot.left() - 3, y), QPointF(plot.left(), y));
        painter.drawText(QRectF(0, y - 20, plot.left() - 6, 40), Qt::AlignRight | Qt::AlignVCenter,
                         shortNumber(number));
    }
}

}  // namespace graphstep

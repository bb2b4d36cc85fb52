#include "viewers/repair/repair_curve.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {
namespace {

constexpr int ticks = 4;

/// Filled or hollow, so that the colour is not needed.
void paintDot(QPainter& painter, QPointF place, bool meetsTarget, bool isChosen) {
    const ThemeColors& colors = Theme::colors();
    if (isChosen) {
        painter.setPen(QPen(colors.accent, 2));
        painter.setBrush(colors.surface);
        painter.drawEllipse(place, 8, 8);
    }
    painter.setPen(QPen(meetsTarget ? colors.success : colors.error, 1.6));
    painter.setBrush(meetsTarget ? colors.success : colors.surface);
    painter.drawEllipse(place, 3.5, 3.5);
}

QString describe(const RepairPoint& point) {
    return qs(
        text("{}, {} of the narrow weights; {} in all\n{} damage, {} dB, a cosine of {:.6f}{}\nClick to enter it "
             "as the target",
             counted(point.regions, "region"), percentText(point.share), byteSize(point.weightBytes),
             percentText(point.damage), decibelText(point.relativeError), point.cosine,
             point.top1Agreement ? ", " + percentText(*point.top1Agreement) + " top-1 agreement" : ""));
}

}  // namespace

RepairCurve::RepairCurve() {
    setAccessibleName("Error against the share widened");
    setMinimumHeight(150);
}

void RepairCurve::setReport(std::shared_ptr<const RepairReport> report) {
    report_ = report && !report->curve.empty() ? std::move(report) : nullptr;
    if (report_) {
        const std::vector<RepairPoint>& curve = report_->curve;
        showsAgreement_ = report_->target.kind == RepairTarget::Kind::Top1;
        const double share = std::ranges::max(curve, {}, &RepairPoint::share).share;
        countsRegions_ = share < 0.01;
        const double step = countsRegions_ ? ticks : 0.05 * ticks;
        widest_ =
            step * std::max(1.0, std::ceil((countsRegions_ ? double(curve.back().regions) : share) / step - 1e-9));
        double least = 0.1;
        std::ranges::for_each(curve, [&](const RepairPoint& point) { least = std::min(least, figureOf(point)); });
        lowestPower_ = int(std::floor(std::log10(std::max(least, 1e-4))));
    }
    update();
}

QRectF RepairCurve::area() const {
    const int line = fontMetrics().height();
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("0.01%") + 24, line + 26, -26, -2 * line - 18);
}

double RepairCurve::figureOf(const RepairPoint& point) const {
    return showsAgreement_                                     ? point.top1Agreement.value_or(0)
           : report_->target.kind == RepairTarget::Kind::Match ? point.damage
                                                               : point.relativeError;
}

double RepairCurve::yOf(double figure) const {
    const double height = showsAgreement_ ? figure : 1 - std::log10(figure) / lowestPower_;
    return area().bottom() - (std::isnan(height) ? 1 : std::clamp(height, 0.0, 1.0)) * area().height();
}

QPointF RepairCurve::placeOf(const RepairPoint& point) const {
    return {area().left() + (countsRegions_ ? double(point.regions) : point.share) / widest_ * area().width(),
            yOf(figureOf(point))};
}

const RepairPoint* RepairCurve::pointNear(QPointF place) const {
    constexpr double reach = 16;
    if (!report_) {
        return nullptr;
    }
    const auto distance = [&](const RepairPoint& point) { return QLineF(placeOf(point), place).length(); };
    const RepairPoint& nearest = *std::ranges::min_element(report_->curve, {}, distance);
    return distance(nearest) <= reach ? &nearest : nullptr;
}

void RepairCurve::paintAxes(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const QRectF plot = area();
    const int line = fontMetrics().height();
    const auto percent = [](double share) { return QString::number(100 * share) + '%'; };
    painter.setPen(colors.mutedText);
    for (int i = 0; i <= (showsAgreement_ ? ticks : -lowestPower_); ++i) {
        const double figure = showsAgreement_ ? double(i) / ticks : std::pow(10.0, lowestPower_ + i);
        const double y = std::round(yOf(figure));
        painter.fillRect(QRectF(plot.left(), y, plot.width(), 1), withAlpha(colors.border, i == 0 ? 255 : 110));
        painter.drawText(QRectF(0, y - line / 2.0, plot.left() - 12, line), Qt::AlignRight | Qt::AlignVCenter,
                         percent(figure));
    }
    for (int i = 0; i <= ticks; ++i) {
        const double amount = widest_ * i / ticks;
        painter.drawText(QRectF(plot.left() + plot.width() * i / ticks - 40, plot.bottom() + 9, 80, line),
                         Qt::AlignCenter, countsRegions_ ? QString::number(amount) : percent(amount));
    }
    painter.drawText(QRectF(0, plot.bottom() + 11 + line, width(), line), Qt::AlignCenter,
                     QString(countsRegions_ ? "Regions taken from A" : "Share of B's weights widened") +
                         ", measured on the inputs of the search");
    if (showsAgreement_ || report_->target.kind == RepairTarget::Kind::Decibels) {
        const double y = yOf(showsAgreement_ ? report_->target.least : std::pow(10.0, -report_->target.least / 20));
        painter.setPen(QPen(colors.success, 1, Qt::DashLine));
        painter.drawLine(QLineF(plot.left(), y, plot.right(), y));
    }
}

void RepairCurve::paintKey(QPainter& painter) const {
    const ThemeColors& colors = Theme::colors();
    const int line = fontMetrics().height();
    int x = width() - 10;
    const auto key = [&](const QString& word, bool meetsTarget, bool isChosen) {
        x -= fontMetrics().horizontalAdvance(word);
        painter.setPen(colors.mutedText);
        painter.drawText(x, 7 + fontMetrics().ascent(), word);
        paintDot(painter, QPointF(x - (isChosen ? 14 : 10), 7 + line / 2.0), meetsTarget, isChosen);
        x -= 30;
    };
    key("misses", false, false);
    key("meets the target", true, false);
    const RepairPoint* chosen = report_->chosen();
    key(report_->outcome == RepairReport::Outcome::Missed ? "best" : "chosen", chosen->meetsTarget, true);
    QFont bold = font();
    bold.setBold(true);
    painter.setFont(bold);
    painter.setPen(colors.text);
    painter.drawText(QRect(8, 7, x - 8, line), Qt::AlignLeft,
                     showsAgreement_                                     ? "Top-1 agreement"
                     : report_->target.kind == RepairTarget::Kind::Match ? "Damage to the outputs"
                                                                         : "Relative error");
}

void RepairCurve::paintPoints(QPainter& painter) const {
    QPolygonF line;
    std::ranges::for_each(report_->curve, [&](const RepairPoint& point) { line << placeOf(point); });
    std::ranges::stable_sort(line, {}, &QPointF::x);
    painter.setPen(QPen(withAlpha(Theme::colors().accent, 150), 1.6, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.drawPolyline(line);
    for (const bool isChosen : {false, true}) {
        for (const RepairPoint& point : report_->curve) {
            if (point.isChosen == isChosen) {
                paintDot(painter, placeOf(point), point.meetsTarget, isChosen);
            }
        }
    }
}

void RepairCurve::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    painter.fillRect(rect(), Theme::colors().surface);
    if (!report_) {
        painter.setPen(Theme::colors().mutedText);
        painter.drawText(rect(), Qt::AlignCenter | Qt::TextWordWrap,
                         "The curve of error against the share widened appears here.");
    } else if (!area().isEmpty()) {
        paintAxes(painter);
        painter.setRenderHint(QPainter::Antialiasing);
        paintPoints(painter);
        paintKey(painter);
    }
}

bool RepairCurve::event(QEvent* event) {
    const auto* help = dynamic_cast<QHelpEvent*>(event);
    const RepairPoint* point = help != nullptr ? pointNear(help->pos()) : nullptr;
    if (point == nullptr) {
        return QWidget::event(event);
    }
    QToolTip::showText(help->globalPos(), plainToolTip(describe(*point)), this);
    return true;
}

void RepairCurve::mousePressEvent(QMouseEvent* event) {
    if (const RepairPoint* point = pointNear(event->position())) {
        emit pointChosen(*point);
    }
}

}  // namespace graphstep

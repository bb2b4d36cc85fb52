#include "viewers/timeline.h"

#include <QMouseEvent>
#include <QPainter>
#include <QToolTip>
#include <algorithm>
#include <cmath>

#include "core/base/text.h"
#include "viewers/widgets.h"

namespace graphstep {

Timeline::Timeline(QWidget* parent) : QWidget(parent) {
    setObjectName("timeline");
    setAccessibleName("Timeline");
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(200, fontMetrics().height() + 14);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

void Timeline::setPosition(std::int64_t cursor, std::int64_t stepCount) {
    if (stepCount != stepCount_) {
        bars_.clear();
    }
    cursor_ = cursor;
    stepCount_ = stepCount;
    steps_.resize(std::min(knownSteps(), stepCount));
    update();
}

void Timeline::append(const std::vector<TimelineStep>& steps) {
    steps_.insert(steps_.end(), steps.begin(), steps.end());
    // Gathering passes over every step, so a very long run is not redrawn for each batch.
    if (knownSteps() == stepCount_) {
        bars_.clear();
        update();
    }
}

QRectF Timeline::track() const {
    const int caption =
        fontMetrics().horizontalAdvance(QString("Step %1 of %1").arg(std::max<qint64>(stepCount_, 100)));
    return QRectF(rect()).adjusted(8, 2, -caption - 18, -2);
}

double Timeline::stepsAt(double x) const {
    return std::clamp((x - track().left()) / track().width(), 0.0, 1.0) * double(stepCount_);
}

void Timeline::gatherBars(std::int64_t count) {
    bars_.assign(count, {});
    for (std::int64_t step = 0; step < knownSteps(); ++step) {
        TimelineStep& bar = bars_[step * count / stepCount_];
        bar.durationUs = std::max(bar.durationUs, steps_[step].durationUs);
        bar.hasNaN |= steps_[step].hasNaN;
        bar.hasInf |= steps_[step].hasInf;
    }
}

void Timeline::paintEvent(QPaintEvent*) {
    const ThemeColors& colors = Theme::colors();
    const QRectF box = track();
    QPainter painter(this);
    painter.setPen(colors.border);
    painter.setBrush(colors.surface);
    painter.drawRect(box.adjusted(-1, -1, 0, 0));
    painter.setPen(colors.mutedText);
    if (stepCount_ == 0) {
        painter.drawText(box, Qt::AlignCenter, "Timeline: no steps yet");
        return;
    }
    painter.drawText(QRectF(box.right() + 10, 0, width(), height()), Qt::AlignVCenter,
                     QString("Step %1 of %2").arg(cursor_).arg(stepCount_));
    if (const auto count = std::clamp<std::int64_t>(std::int64_t(box.width()), 1, stepCount_);
        std::ssize(bars_) != count) {
        gatherBars(count);
    }
    const double longest = std::max(1.0F, std::ranges::max(bars_, {}, &TimelineStep::durationUs).durationUs);
    const double pitch = box.width() / double(bars_.size());
    const double cursorX = box.left() + box.width() * double(cursor_) / double(stepCount_);
    double x = box.left();
    for (const TimelineStep& bar : bars_) {
        const QColor colour = bar.hasNaN ? colors.nan : bar.hasInf ? colors.warning : colors.accent;
        const QRectF slot(x, box.top(), pitch > 4 ? pitch - 1 : pitch, box.height());
        if (bar.hasNaN || bar.hasInf) {
            painter.fillRect(slot, withAlpha(colour, 60));
        }
        const double height = 3 + (box.height() - 6) * std::sqrt(bar.durationUs / longest);
        painter.fillRect(slot.adjusted(0, box.height() - height, 0, 0),
                         withAlpha(colour, x + pitch / 2 < cursorX ? 210 : 70));
        x += pitch;
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(hasFocus() ? colors.accent : colors.text, 1));
    painter.setBrush(colors.current);
    painter.drawRoundedRect(QRectF(cursorX - 3, 0.5, 6, height() - 1), 2, 2);
}

void Timeline::request(std::int64_t steps) {
    steps = std::clamp<std::int64_t>(steps, 0, stepCount_);
    if (steps != cursor_) {
        cursor_ = steps;
        update();
        emit seekRequested(steps);
    }
}

void Timeline::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::LeftButton) {
        request(std::llround(stepsAt(event->position().x())));
    }
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
    const double position = stepsAt(event->position().x());
    if (event->buttons().testFlag(Qt::LeftButton)) {
        request(std::llround(position));
    } else if (position < double(knownSteps())) {
        const TimelineStep& step = steps_[std::size_t(position)];
        QString tip = step.label + (step.iteration < 0 ? "" : QString(", iteration %1").arg(step.iteration));
        tip +=
            '\n' + qs(duration(step.durationUs)) + (step.hasNaN ? ", has NaN" : "") + (step.hasInf ? ", has Inf" : "");
        QToolTip::showText(event->globalPosition().toPoint(), plainToolTip(tip), this);
    }
}

void Timeline::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
        case Qt::Key_Left:
            return request(cursor_ - 1);
        case Qt::Key_Right:
            return request(cursor_ + 1);
        case Qt::Key_Home:
            return request(0);
        case Qt::Key_End:
            return request(stepCount_);
        default:
            QWidget::keyPressEvent(event);
    }
}

}  // namespace graphstep

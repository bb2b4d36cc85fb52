#include "viewers/timeline.h"

#include <QMouseEvent>
#include <QPainter>
#include <QRegularExpression>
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
    setMinimumSize(110, fontMetrics().height() + 20);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

void Timeline::setPlan(Plan plan) {
    plan_ = std::move(plan);
    invalidate();
}

void Timeline::setPosition(std::int64_t cursor, std::int64_t stepCount) {
    cursor_ = cursor;
    if (std::exchange(stepCount_, stepCount) != stepCount) {
        steps_.resize(std::min(knownSteps(), stepCount));
        invalidate();
    }
    update();
}

void Timeline::append(const std::vector<TimelineStep>& steps) {
    steps_.insert(steps_.end(), steps.begin(), steps.end());
    // Gathering passes over every step, so a very long run is not redrawn for each batch.
    if (knownSteps() == stepCount_) {
        invalidate();
    }
}

void Timeline::invalidate() {
    const std::int64_t done = steps_.empty() ? 0 : steps_.back().node + (steps_.back().depth == 0 ? 1 : 0);
    // A step whose details are on their way is most likely a node of the main graph.
    nodesAhead_ =
        plan_.canRun ? std::max<std::int64_t>(0, std::ssize(plan_.layers) - done - (stepCount_ - knownSteps())) : 0;
    bars_.clear();
    update();
}

QRectF Timeline::track() const {
    const int caption = fontMetrics().horizontalAdvance(QString("Step %1").arg(std::max<qint64>(length(), 100)));
    return QRectF(rect()).adjusted(8, 2, -caption - 16, -2);
}

double Timeline::stepsAt(double x) const {
    return std::clamp((x - track().left()) / track().width(), 0.0, 1.0) * double(length());
}

double Timeline::xOf(std::int64_t steps) const {
    return track().left() + track().width() * double(steps) / double(length());
}

int Timeline::nodeAt(std::int64_t step) const {
    const std::int64_t node = step < knownSteps()  ? steps_[step].node
                              : step >= stepCount_ ? std::ssize(plan_.layers) - (length() - step)
                                                   : -1;
    return node >= 0 && node < std::ssize(plan_.layers) ? int(node) : -1;
}

std::vector<Timeline::Span> Timeline::spans() const {
    std::vector<Span> all;
    // Iterations that would be too narrow to tell apart are left as one stretch.
    constexpr double narrowest = 5;
    for (const bool byIteration : {true, false}) {
        all.clear();
        std::pair<QString, std::int64_t> last;
        for (std::int64_t step = 0;
             step < length() && (!byIteration || double(all.size()) * narrowest <= track().width()); ++step) {
            const int node = nodeAt(step);
            const std::pair key(node >= 0 ? plan_.layers[node] : QString(),
                                byIteration && step < knownSteps() ? steps_[step].iteration : -1);
            // A loop's own step, which ends it, stays with its last iteration.
            const bool endsLoop =
                step > 0 && step < knownSteps() && steps_[step].depth == 0 && steps_[step - 1].depth > 0;
            if (all.empty() || (key != last && !endsLoop)) {
                all.push_back({key.second < 0 ? key.first : key.first + " #" + QString::number(key.second), step});
                last = key;
            }
            all.back().end = step + 1;
        }
        if (all.empty() || all.back().end == length()) {
            break;
        }
    }
    return all;
}

void Timeline::gatherBars(std::int64_t count) {
    bars_.assign(count, {});
    for (std::int64_t step = 0; step < knownSteps(); ++step) {
        TimelineStep& bar = bars_[step * count / length()];
        bar.node = 0;
        bar.durationUs = std::max(bar.durationUs, steps_[step].durationUs);
        bar.hasNaN |= steps_[step].hasNaN;
        bar.hasInf |= steps_[step].hasInf;
    }
    spans_ = spans();
}

void Timeline::paintBars(QPainter& painter, const QRectF& box) const {
    const ThemeColors& colors = Theme::colors();
    const double longest = std::max(1.0F, std::ranges::max(bars_, {}, &TimelineStep::durationUs).durationUs);
    const double pitch = box.width() / double(bars_.size());
    double x = box.left();
    for (const TimelineStep& bar : bars_) {
        const bool hasRun = bar.node >= 0;
        const QColor colour = bar.hasNaN   ? colors.nan
                              : bar.hasInf ? colors.warning
                              : hasRun     ? colors.accent
                                           : colors.unchecked;
        const QRectF slot(x, box.top(), pitch > 4 ? pitch - 1 : pitch, box.height());
        if (bar.hasNaN || bar.hasInf) {
            painter.fillRect(slot, withAlpha(colour, 60));
        }
        const double height = 2 + (box.height() - 3) * std::sqrt(bar.durationUs / longest);
        painter.fillRect(slot.adjusted(0, box.height() - height, 0, 0),
                         withAlpha(colour, x + pitch / 2 < xOf(cursor_) ? 210 : 80));
        x += pitch;
    }
}

void Timeline::paintSpans(QPainter& painter, const QRectF& box) const {
    static const QRegularExpression lastNumber(R"((\d+)\D*$)");
    const ThemeColors& colors = Theme::colors();
    QFont small = font();
    small.setPointSizeF(small.pointSizeF() * 0.8);
    painter.setFont(small);
    painter.setPen(colors.text);
    bool isOdd = false;
    for (const auto& [title, first, end] : spans_) {
        const QRectF place(QPointF(xOf(first), box.top()), QPointF(xOf(end), box.bottom()));
        if (title.isEmpty() || place.width() < 1) {
            continue;
        }
        isOdd = !isOdd;
        painter.fillRect(place, withAlpha(colors.edge, isOdd ? 70 : 35));
        const QString number = lastNumber.match(title).captured(1);
        const QString brief =
            number.isEmpty() ? painter.fontMetrics().elidedText(title, Qt::ElideRight, int(place.width())) : number;
        for (const QString& words : {title, brief}) {
            if (painter.fontMetrics().horizontalAdvance(words) <= place.width() && words != "…") {
                painter.drawText(place, Qt::AlignCenter | Qt::TextDontClip, words);
                break;
            }
        }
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
    if (length() == 0) {
        painter.drawText(box, Qt::AlignCenter, "Timeline: no steps yet");
        return;
    }
    const bool isOpenEnded = nodesAhead_ > 0 && plan_.hasBodies;
    painter.drawText(QRectF(box.right() + 10, 0, width(), height()), Qt::AlignVCenter,
                     QString("Step %1\nof %2%3").arg(cursor_).arg(length()).arg(isOpenEnded ? "+" : ""));
    if (const auto count = std::clamp<std::int64_t>(std::int64_t(box.width()), 1, length());
        std::ssize(bars_) != count) {
        gatherBars(count);
    }
    const bool hasSpans = std::ranges::any_of(spans_, [](const Span& span) { return !span.title.isEmpty(); });
    const double strip = hasSpans ? std::round(fontMetrics().height() * 0.9) : 0;
    paintBars(painter, box.adjusted(0, 0, 0, -strip));
    paintSpans(painter, box.adjusted(0, box.height() - strip, 0, 0));
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(hasFocus() ? colors.accent : colors.text, 1));
    painter.setBrush(colors.current);
    painter.drawRoundedRect(QRectF(xOf(cursor_) - 2.5, 0.5, 5, height() - 1), 2, 2);
}

QString Timeline::describeStep(std::int64_t index) const {
    const int node = nodeAt(index);
    const QString layer = node >= 0 && !plan_.layers[node].isEmpty() ? plan_.layers[node] + '\n' : QString();
    if (index >= knownSteps()) {
        return node >= 0 ? layer + "Click to run to here" : QString();
    }
    const TimelineStep& step = steps_[index];
    double durationUs = step.durationUs;
    for (std::int64_t inner = index - 1; inner >= 0 && steps_[inner].depth > step.depth; --inner) {
        durationUs += steps_[inner].durationUs;
    }
    return layer + step.label + (step.iteration < 0 ? "" : QString(", iteration %1").arg(step.iteration)) + '\n' +
           qs(duration(durationUs)) + (step.hasNaN ? ", has NaN" : "") + (step.hasInf ? ", has Inf" : "");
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
    const std::int64_t steps = std::llround(stepsAt(event->position().x()));
    if (event->button() == Qt::LeftButton && steps > stepCount_) {
        emit runRequested(nodeAt(std::min(steps, length() - 1)));
    } else if (event->button() == Qt::LeftButton) {
        request(steps);
    }
}

void Timeline::mouseMoveEvent(QMouseEvent* event) {
    const double position = stepsAt(event->position().x());
    if (event->buttons().testFlag(Qt::LeftButton)) {
        request(std::llround(position));
    } else if (const QString tip = position < double(length()) ? describeStep(std::int64_t(position)) : QString();
               !tip.isEmpty()) {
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

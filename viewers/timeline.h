#pragma once

#include <QString>
#include <QWidget>
#include <cstdint>
#include <vector>

namespace graphstep {

struct TimelineStep {
    QString label;
    std::int64_t iteration = -1;  ///< Of the innermost loop; -1 outside one.
    float durationUs = 0;
    bool hasNaN = false;
    bool hasInf = false;
};

/// The steps of a run as bars whose height is their time, with a cursor to drag.
class Timeline : public QWidget {
    Q_OBJECT

public:
    explicit Timeline(QWidget* parent = nullptr);

    /// Forgets the details of steps past `stepCount`.
    void setPosition(std::int64_t cursor, std::int64_t stepCount);
    /// Details of the steps that follow those known so far.
    void append(const std::vector<TimelineStep>& steps);
    [[nodiscard]] std::int64_t knownSteps() const { return std::ssize(steps_); }

signals:
    void seekRequested(std::int64_t steps);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QRectF track() const;
    [[nodiscard]] double stepsAt(double x) const;
    void request(std::int64_t steps);
    void gatherBars(std::int64_t count);

    std::vector<TimelineStep> steps_;
    std::vector<TimelineStep> bars_;  ///< The steps merged to at most one for each pixel; empty when out of date.
    std::int64_t cursor_ = 0;
    std::int64_t stepCount_ = 0;
};

}  // namespace graphstep

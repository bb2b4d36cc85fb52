#pragma once

#include <QWidget>
#include <cstdint>
#include <vector>

namespace graphstep {

struct TimelineStep {
    QString label;
    int node = -1;  ///< The node of the main graph that it is, or is inside.
    int depth = 0;
    std::int64_t iteration = -1;  ///< Of the outermost loop; -1 outside one.
    float durationUs = 0;
    bool hasNaN = false;
    bool hasInf = false;
};

/// The steps of a run as bars whose height is their time, and the nodes that are still to come, over the layers and
/// iterations that they belong to. It has a cursor to drag.
class Timeline : public QWidget {
    Q_OBJECT

public:
    /// The model's main graph.
    struct Plan {
        std::vector<QString> layers;  ///< By node; empty for a node outside any.
        bool hasBodies = false;
        bool canRun = false;  ///< Otherwise the run ends with its last step.
    };

    /// A stretch of one layer, or of one iteration.
    struct Span {
        QString title;
        std::int64_t first = 0;
        std::int64_t end = 0;
    };

    explicit Timeline(QWidget* parent = nullptr);

    void setPlan(Plan plan);
    /// Forgets the details of steps past `stepCount`.
    void setPosition(std::int64_t cursor, std::int64_t stepCount);
    /// Details of the steps that follow those known so far.
    void append(const std::vector<TimelineStep>& steps);
    [[nodiscard]] std::int64_t knownSteps() const { return std::ssize(steps_); }
    /// The steps executed, and one for each node of the main graph that is not.
    [[nodiscard]] std::int64_t length() const { return stepCount_ + nodesAhead_; }
    [[nodiscard]] std::vector<Span> spans() const;

signals:
    void seekRequested(std::int64_t steps);
    /// The user clicked a node that has not run.
    void runRequested(int node);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QRectF track() const;
    [[nodiscard]] double stepsAt(double x) const;
    [[nodiscard]] double xOf(std::int64_t steps) const;
    /// -1 if it is not known.
    [[nodiscard]] int nodeAt(std::int64_t step) const;
    [[nodiscard]] QString describeStep(std::int64_t step) const;
    void request(std::int64_t steps);
    void invalidate();
    void gatherBars(std::int64_t count);
    void paintBars(QPainter& painter, const QRectF& box) const;
    void paintSpans(QPainter& painter, const QRectF& box) const;

    Plan plan_;
    std::vector<TimelineStep> steps_;
    std::vector<TimelineStep> bars_;  ///< The steps merged to at most one for each pixel; empty when out of date.
    std::vector<Span> spans_;         ///< Out of date along with the bars.
    std::int64_t cursor_ = 0;
    std::int64_t stepCount_ = 0;
    std::int64_t nodesAhead_ = 0;
};

}  // namespace graphstep

#pragma once

#include <QWidget>

#include "viewers/diff/pair_tensors.h"
#include "viewers/work_queue.h"

class QLabel;
class QPushButton;
class QStackedWidget;
class QTabBar;

namespace graphstep {

class PairDistributions;
class ScaleButton;
class SliceBar;
class TensorGrid;
class TensorPicture;

/// A, B and A−B side by side, as heatmaps or values, with one slice, zoom and current element among them; or A and B
/// together in a scatter or a histogram.
class DifferenceViewer : public QWidget {
    Q_OBJECT

public:
    DifferenceViewer();

    /// Opens at the plane that holds the worst element.
    void setTensors(PairTensors tensors, const QString& nameA, const QString& nameB, const QString& note);
    void setMessage(const QString& message);
    void goToElement(std::int64_t index);

    void showHistogram();

    [[nodiscard]] const PairTensors& tensors() const { return tensors_; }
    [[nodiscard]] bool isIdle() const;

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    enum View { Heatmap, Tiles, Values, ScatterPlot, Histograms };

    struct Pane {
        WorkQueue queue;
        TensorSlice slice;
        QLabel* title = nullptr;
        QStackedWidget* views = nullptr;
        TensorGrid* grid = nullptr;
        TensorPicture* picture = nullptr;
        QLabel* message = nullptr;
    };

    [[nodiscard]] QWidget* makePane(Pane& pane);
    void showTitles();
    void showSlice(const TensorSlice& slice);
    void showPane(std::size_t index);
    void describeElement(std::int64_t index);

    PairTensors tensors_;
    std::array<QString, 3> names_;
    std::array<Pane, 3> panes_;
    QStackedWidget* pages_;
    QLabel* message_;
    QTabBar* tabs_;
    SliceBar* sliceBar_;
    ScaleButton* scale_;
    QStackedWidget* views_;
    PairDistributions* distributions_;
    QLabel* readout_;
    QPushButton* worst_;
    bool isFollowing_ = false;
};

}  // namespace graphstep

#pragma once

#include <QStackedWidget>

#include "viewers/diff/slice_errors.h"
#include "viewers/tensor/distribution.h"
#include "viewers/work_queue.h"

class QComboBox;
class QPushButton;

namespace graphstep {

class HistogramView;
class ScatterView;

/// The scatter or the histograms of A and B, over all their elements or over one slice.
class PairDistributions : public QStackedWidget {
public:
    enum Kind { AsScatter, AsHistogram };

    PairDistributions();

    /// They are numeric and of one size, or else empty. Nothing is plotted before present().
    void setTensors(Tensor a, const Tensor& b, std::optional<QuantizerSteps> steps);
    void present(Kind kind);
    /// Lists the slices, the worst first. The caller gives it a place.
    [[nodiscard]] QComboBox* sliceChooser() const { return chooser_; }
    /// Shows itself if a slice is far worse than the whole, and chooses that one. The caller gives it a place too.
    [[nodiscard]] QPushButton* hiddenSliceButton() const { return hiddenSlice_; }
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }

private:
    void listSlices();
    void plot();

    Tensor a_;
    Tensor b_;
    std::optional<QuantizerSteps> steps_;
    std::vector<SliceError> slices_;
    QComboBox* chooser_;
    QPushButton* hiddenSlice_;
    ScatterView* scatter_;
    HistogramView* histogram_;
    WorkQueue queue_;
};

}  // namespace graphstep

#pragma once

#include <QStackedWidget>

#include "viewers/diff/slice_errors.h"
#include "viewers/tensor/distribution.h"
#include "viewers/work_queue.h"

class QComboBox;

namespace graphstep {

class HistogramView;
class ScatterView;

/// The scatter or the histograms of A and B, over all their elements or over one slice.
class PairDistributions : public QStackedWidget {
public:
    enum Kind { AsScatter, AsHistogram };

    PairDistributions();

    /// They are numeric and of one size, or else empty. Nothing is computed before present().
    void setTensors(Tensor a, Tensor b, std::optional<QuantizerSteps> steps);
    void present(Kind kind);
    /// Lists the slices, the worst first. The caller gives it a place.
    [[nodiscard]] QComboBox* sliceChooser() const { return chooser_; }
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }

private:
    void listSlices();
    void plot();

    Tensor a_;
    Tensor b_;
    std::optional<QuantizerSteps> steps_;
    std::optional<std::vector<SliceError>> slices_;
    QComboBox* chooser_;
    ScatterView* scatter_;
    HistogramView* histogram_;
    WorkQueue queue_;
};

}  // namespace graphstep

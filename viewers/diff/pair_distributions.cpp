#include "viewers/diff/pair_distributions.h"

#include <QComboBox>

#include "core/report/report.h"
#include "viewers/diff/pair_scatter.h"
#include "viewers/tensor/histogram_view.h"
#include "viewers/widgets.h"

namespace graphstep {

PairDistributions::PairDistributions()
    : chooser_(new QComboBox), scatter_(new ScatterView), histogram_(new HistogramView) {
    addWidget(scatter_);
    addWidget(histogram_);
    scatter_->setObjectName("scatter");
    histogram_->setObjectName("pairHistogram");
    chooser_->setObjectName("sliceChooser");
    chooser_->setToolTip("Look at one slice alone. Those that differ most come first.");
    chooser_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(chooser_, &QComboBox::currentIndexChanged, this, &PairDistributions::plot);
}

void PairDistributions::setTensors(Tensor a, Tensor b, std::optional<QuantizerSteps> steps) {
    queue_.discardAll();
    a_ = std::move(a);
    b_ = a_.size() > 0 ? b.reshaped(a_.shape()) : Tensor();
    steps_ = std::move(steps);
    slices_.reset();
    const QSignalBlocker quiet(chooser_);
    chooser_->clear();
    chooser_->addItem("All elements");
}

void PairDistributions::present(Kind kind) {
    setCurrentIndex(kind);
    plot();
    if (!slices_ && a_.size() > 0) {
        listSlices();
    }
}

void PairDistributions::listSlices() {
    queue_.post("slices", [this, a = a_, b = b_] {
        return [this, slices = sliceErrors(a, b)] {
            slices_ = slices;
            for (const auto& [axis, index, relative] : slices) {
                chooser_->addItem(QString("Axis %1 at %2: error %3").arg(axis).arg(index).arg(qs(errorText(relative))));
            }
        };
    });
}

void PairDistributions::plot() {
    scatter_->setScatter({});
    histogram_->setDistribution({});
    if (a_.size() == 0) {
        return;
    }
    const std::optional<SliceError> slice =
        chooser_->currentIndex() > 0 ? std::optional(slices_->at(chooser_->currentIndex() - 1)) : std::nullopt;
    queue_.post(
        "plot", [this, wholeA = a_, wholeB = b_, steps = steps_, slice, kind = currentIndex()]() -> WorkQueue::Reply {
            const Tensor a = slice ? elementsAt(wholeA, slice->axis, slice->index) : wholeA;
            const Tensor b = slice ? elementsAt(wholeB, slice->axis, slice->index) : wholeB;
            if (kind == AsScatter) {
                return [this, scatter = Scatter::of(a, b)] { scatter_->setScatter(scatter); };
            }
            return [this, distribution = Distribution::of(a, &b, steps)] { histogram_->setDistribution(distribution); };
        });
}

}  // namespace graphstep

#include "viewers/diff/pair_distributions.h"

#include <QComboBox>
#include <QPushButton>

#include "core/report/report.h"
#include "viewers/diff/pair_scatter.h"
#include "viewers/tensor/histogram_view.h"
#include "viewers/widgets.h"

namespace graphstep {

PairDistributions::PairDistributions()
    : chooser_(new QComboBox), hiddenSlice_(new QPushButton), scatter_(new ScatterView), histogram_(new HistogramView) {
    addWidget(scatter_);
    addWidget(histogram_);
    scatter_->setObjectName("scatter");
    histogram_->setObjectName("pairHistogram");
    chooser_->setObjectName("sliceChooser");
    chooser_->setToolTip("Look at one slice alone. Those that differ most come first.");
    chooser_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(chooser_, &QComboBox::currentIndexChanged, this, &PairDistributions::plot);
    hiddenSlice_->setObjectName("hiddenSlice");
    hiddenSlice_->setIcon(Theme::icon("warning", &ThemeColors::warning));
    hiddenSlice_->setToolTip("Larger values elsewhere hide this slice's error. Show its histogram.");
    connect(hiddenSlice_, &QPushButton::clicked, this, [this] {
        chooser_->setCurrentIndex(1 + int(std::ranges::find_if(slices_, &SliceError::isHidden) - slices_.begin()));
    });
}

void PairDistributions::setTensors(Tensor a, const Tensor& b, std::optional<QuantizerSteps> steps) {
    queue_.discardAll();
    a_ = std::move(a);
    b_ = a_.size() > 0 ? b.reshaped(a_.shape()) : Tensor();
    steps_ = std::move(steps);
    slices_.clear();
    hiddenSlice_->hide();
    const QSignalBlocker quiet(chooser_);
    chooser_->clear();
    chooser_->addItem("All elements");
    if (a_.size() > 0) {
        listSlices();
    }
}

void PairDistributions::present(Kind kind) {
    setCurrentIndex(kind);
    plot();
}

void PairDistributions::listSlices() {
    queue_.post("slices", [this, a = a_, b = b_] {
        return [this, slices = sliceErrors(a, b)] {
            slices_ = slices;
            for (const auto& [axis, index, relative, isHidden] : slices) {
                const QString place = QString("Axis %1 at %2").arg(axis).arg(index);
                chooser_->addItem(place + ": error " + qs(errorText(relative)));
                if (isHidden && hiddenSlice_->isHidden()) {
                    hiddenSlice_->setText(place + " Is " + qs(percentText(relative)) + " Off");
                    hiddenSlice_->show();
                }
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
        chooser_->currentIndex() > 0 ? std::optional(slices_.at(chooser_->currentIndex() - 1)) : std::nullopt;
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

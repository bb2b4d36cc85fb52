#pragma once

#include <QWidget>
#include <vector>

#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

/// How many elements have each pair of values in A and B.
struct Scatter {
    static constexpr int side = 256;

    ValueRange range;                  ///< Of both axes.
    std::vector<std::int64_t> counts;  ///< Rows of B from the lowest, each with the columns of A. Of finite pairs.

    /// The tensors are of one size. Honours a CancellationScope.
    [[nodiscard]] static Scatter of(const Tensor& a, const Tensor& b);
};

/// B against A. A scale tilts the cloud off the diagonal, an offset moves it, clipping flattens its ends, and rounding
/// makes it a staircase.
class ScatterView : public QWidget {
public:
    void setScatter(Scatter scatter);
    [[nodiscard]] const Scatter& scatter() const { return scatter_; }

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Scatter scatter_;
};

}  // namespace graphstep

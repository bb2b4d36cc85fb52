#pragma once

#include <vector>

#include "viewers/tensor/tensor_analysis.h"

class QPainter;
class QRectF;

namespace graphstep {

/// Round numbers in the range: at most about `most` of them, and no closer than `finest`.
[[nodiscard]] std::vector<double> roundNumbersIn(const ValueRange& range, double most, double finest = 0);
/// Numbers under a plot that spans `range`, or left of it and rising.
void paintTicksBelow(QPainter& painter, const QRectF& plot, const ValueRange& range);
void paintTicksBeside(QPainter& painter, const QRectF& plot, const ValueRange& range);

}  // namespace graphstep

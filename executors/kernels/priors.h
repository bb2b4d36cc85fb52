#pragma once

#include "core/tensor/tensor.h"

/// The anchor boxes of single-shot detectors.
namespace graphstep::kernels {

/// A box that each cell of a grid gets, in pixels.
struct Prior {
    float width;
    float height;
    float shiftX = 0;  ///< Of its centre from the cell's.
    float shiftY = 0;
    bool staysInside = false;  ///< Cut off where it leaves the image.
};

struct PriorGrid {
    std::int64_t rows;
    std::int64_t columns;
    float imageHeight;
    float imageWidth;
    float stepY;
    float stepX;
    float offset;  ///< Of a cell's centre, in steps.
};

/// F32 [rows * columns * priors, 4]: x0, y0, x1, y1 as fractions of the image.
[[nodiscard]] Tensor placePriors(const PriorGrid& grid, const std::vector<Prior>& priors);

enum class OffsetCoding {
    Corners,        ///< Each is added to a corner's coordinate.
    CentreAndSize,  ///< The centre moves by a share of the size, which grows exponentially.
};

/// Moves boxes by offsets. The two broadcast, and their last axis holds four numbers.
[[nodiscard]] Tensor applyOffsets(const Tensor& boxes, const Tensor& offsets, OffsetCoding coding);

}  // namespace graphstep::kernels

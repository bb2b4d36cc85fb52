#pragma once

#include "executors/kernels/convolution.h"
#include "executors/kernels/resize.h"

/// Kernels that read an image [N, C, spatial...] at positions between its elements.
namespace graphstep::kernels {

enum class Outside { Zeros, Border, Reflection };

struct GridSampleOptions {
    Interpolation interpolation = Interpolation::Linear;
    Outside outside = Outside::Zeros;
    bool alignCorners = false;  ///< Whether -1 and 1 are the centres of the corner elements, or their outer edges.
};

/// `grid` is [N, output..., spatial rank], last spatial axis first, in [-1, 1]. The result is [N, C, output...].
[[nodiscard]] Tensor gridSample(const Tensor& data, const Tensor& grid, const GridSampleOptions& options);

struct RoiOptions {
    std::int64_t height = 1;
    std::int64_t width = 1;
    double spatialScale = 1;
    // The rest are for roiAlign() alone.
    std::int64_t samples = 0;  ///< Along each side of a bin; 0 for the bin's size, rounded up.
    bool halfPixel = true;     ///< Moves boxes by -0.5. Without it, a box is made at least one element large.
    bool maximum = false;      ///< The largest weighted corner of any sample, rather than the samples' mean.
};

// `boxes` is [R, 4] as x1, y1, x2, y2, and `images` gives each one's position in N. Results are [R, C, height, width].
[[nodiscard]] Tensor roiAlign(const Tensor& data, const Tensor& boxes, const Shape& images, const RoiOptions& options);
[[nodiscard]] Tensor roiMaxPool(const Tensor& data, const Tensor& boxes, const Shape& images,
                                const RoiOptions& options);

/// A convolution whose taps are moved by `offsets`, [N, offsetGroups * taps * spatial rank, output...], and scaled
/// by `mask`, which is null or [N, offsetGroups * taps, output...].
[[nodiscard]] Tensor convolveDeformed(const Tensor& data, const Tensor& weights, const Tensor* bias,
                                      const Tensor& offsets, const Tensor* mask, std::int64_t offsetGroups,
                                      const ConvolutionOptions& options);

}  // namespace graphstep::kernels

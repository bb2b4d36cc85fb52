#pragma once

#include <optional>

#include "core/tensor/tensor.h"

namespace graphstep::kernels {

enum class Interpolation { Nearest, Linear, Cubic };

/// Where output position x lies in the input.
enum class CoordinateMapping {
    HalfPixel,           ///< (x + 0.5) / scale - 0.5
    HalfPixelSymmetric,  ///< The same, centred on the input when scale * input is no whole number.
    HalfPixelOrFirst,    ///< The same as HalfPixel, but 0 when there is only one output.
    HalfPixelUnshifted,  ///< (x + 0.5) / scale
    Asymmetric,          ///< x / scale
    AlignCorners,        ///< x * (input - 1) / (output - 1)
    Region,              ///< Aligns the corners with those of the axis's region.
};

enum class NearestRounding { HalfDown, HalfUp, Floor, Ceil, CeilWhenShrinking };

struct ResizeAxis {
    std::int64_t axis;
    std::int64_t extent;
    std::optional<double> scale;  ///< Exactly extent / input if not given.
    double regionBegin = 0;       ///< Fractions of the input, for CoordinateMapping::Region.
    double regionEnd = 1;
};

struct ResizeOptions {
    std::vector<ResizeAxis> axes;
    Interpolation interpolation = Interpolation::Nearest;
    CoordinateMapping mapping = CoordinateMapping::HalfPixel;
    NearestRounding rounding = NearestRounding::HalfDown;
    double cubicCoefficient = -0.75;
    bool antialias = false;       ///< Widens the filter by 1 / scale when shrinking.
    bool excludeOutside = false;  ///< Drops taps beyond the edge and renormalises, rather than repeating the edge.
    /// Corners are aligned to an output of scale * input elements, before that is rounded to the extent.
    bool fractionalExtent = false;
    double outsideValue = 0;  ///< For positions that a region puts outside the input.
};

/// Nearest takes any element type. Interpolated integers are rounded and saturated.
[[nodiscard]] Tensor resize(const Tensor& data, const ResizeOptions& options);

/// Keys's cubic convolution filter at a distance from its centre.
[[nodiscard]] double cubicWeight(double distance, double coefficient);

}  // namespace graphstep::kernels

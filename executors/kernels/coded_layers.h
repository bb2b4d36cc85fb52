#pragma once

#include "executors/kernels/coded.h"
#include "executors/kernels/products.h"
#include "executors/kernels/window.h"

namespace graphstep::kernels {

/// How a sum of products reaches the result's scale.
enum class SumRounding {
    Twice,   ///< By a 31-bit multiplier, rounding the product and then the shift.
    Narrow,  ///< By a 15-bit multiplier, for sums of up to 48 bits.
    Once,    ///< By a float64 factor, with halves away from zero.
};
/// `factors` holds one, or like the bias one for each position on the last axis. The bias has the type of the sums.
[[nodiscard]] Tensor rescaleSums(const Tensor& sums, const std::optional<Tensor>& bias,
                                 const std::vector<double>& factors, SumRounding rounding, const Coding& result);

enum class CodedReduction { Sum, Mean };
[[nodiscard]] Tensor reduceCoded(CodedReduction reduction, const Coded& x, const Shape& axes, bool keepDims,
                                 const Coding& result);

/// Of [N, C, spatial...], without counting the padding. It averages the codes themselves, with halves away from zero,
/// so `result` gives only a type and bounds.
[[nodiscard]] Tensor averagePoolCoded(const Tensor& codes, const Window& window, const Coding& result);

/// Positions are worked out in float32, or for signed integers in 1024ths, as mobile runtimes do. At a tie that picks
/// another neighbour than exact arithmetic would.
struct ImageResizeOptions {
    std::int64_t height = 1;
    std::int64_t width = 1;
    bool alignsCorners = false;
    bool hasHalfPixelCentres = false;
};
/// Both take [N, H, W, C]. Integers keep their coding.
[[nodiscard]] Tensor resizeImageNearest(const Tensor& data, const ImageResizeOptions& options);
[[nodiscard]] Tensor resizeImageBilinear(const Tensor& data, const ImageResizeOptions& options);

/// Floats that are rounded to 8 bits over their own range, for a product with integer weights.
struct DynamicCodes {
    Factor codes;   ///< I8, of the data's shape.
    Tensor scales;  ///< F32, and broadcasts to the data. NaN for a group that is not finite.
};
enum class DynamicRange { Symmetric, Asymmetric };
/// Each group of elements that spans the axes from `firstAxis` on has its own scale.
[[nodiscard]] DynamicCodes quantizeDynamically(const Tensor& data, std::int64_t firstAxis, DynamicRange range);

}  // namespace graphstep::kernels

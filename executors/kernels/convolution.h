#pragma once

#include "core/tensor/tensor.h"
#include "executors/kernels/products.h"
#include "executors/kernels/window.h"

/// Data is [N, C, spatial...] with one or more spatial axes, and `bias` is null or has an element for each output
/// channel. Integers are exact, wrapping to their type.
namespace graphstep::kernels {

struct ConvolutionOptions {
    Window window;
    std::int64_t groups = 1;
};

/// `weights` are [outputs, C / groups, kernel...].
[[nodiscard]] Tensor convolve(const Tensor& data, const Tensor& weights, const Tensor* bias,
                              const ConvolutionOptions& options);

/// The result and the bias have the type of Factor::centred().
[[nodiscard]] Tensor convolve(const Factor& data, const Factor& weights, const Tensor* bias,
                              const ConvolutionOptions& options);

struct TransposedConvolutionOptions {
    Window window;
    std::int64_t groups = 1;
    Shape outputPadding;  ///< See resolveTransposedWindow() for these two.
    Shape outputExtents;
};

/// `weights` are [C, outputs / groups, kernel...].
[[nodiscard]] Tensor convolveTransposed(const Tensor& data, const Tensor& weights, const Tensor* bias,
                                        const TransposedConvolutionOptions& options);

/// Adds up the windows in `columns`, [N, C * taps, windows], into an image [N, C, imageExtents...].
[[nodiscard]] Tensor columnsToImage(const Tensor& columns, const Shape& imageExtents, const Window& window);

}  // namespace graphstep::kernels

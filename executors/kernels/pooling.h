#pragma once

#include "core/tensor/tensor.h"
#include "executors/kernels/window.h"

/// Data is [N, C, spatial...] with one or more spatial axes. For global pooling, see reduce.h.
namespace graphstep::kernels {

/// Padding never wins; a window that holds nothing else gives the type's lowest value.
[[nodiscard]] Tensor maxPool(const Tensor& data, const Window& window);

/// I64: where in the flattened data each window's first maximum lies.
[[nodiscard]] Tensor maxPoolIndices(const Tensor& data, const Window& window);

/// The sum over each window, wrapping for integers.
[[nodiscard]] Tensor sumPool(const Tensor& data, const Window& window);

/// Whether padding counts towards the divisor. What a partial window covers beyond the padding never does.
enum class PaddingInAverage { Excluded, Included };
/// Integer averages are rounded to the nearest.
[[nodiscard]] Tensor averagePool(const Tensor& data, const Window& window, PaddingInAverage padding);

/// The p-norm of each window.
[[nodiscard]] Tensor normPool(const Tensor& data, const Window& window, double p);

/// Output i of an axis covers inputs floor(i * in / out) up to ceil((i + 1) * in / out).
[[nodiscard]] Tensor adaptiveAveragePool(const Tensor& data, const Shape& outputExtents);
[[nodiscard]] Tensor adaptiveMaxPool(const Tensor& data, const Shape& outputExtents);

}  // namespace graphstep::kernels

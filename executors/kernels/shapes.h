#pragma once

#include "core/tensor/tensor.h"

/// Changes of shape that share the elements. Any element type.
namespace graphstep::kernels {

enum class ZeroExtent { Literal, CopiesInput };

/// One extent may be -1, for whatever makes the size come out right.
[[nodiscard]] Tensor reshape(const Tensor& data, const Shape& shape, ZeroExtent zero = ZeroExtent::Literal);

/// A matrix whose rows span the axes from `axis` on; `axis` is in [-rank, rank].
[[nodiscard]] Tensor flatten(const Tensor& data, std::int64_t axis);

/// Removes these axes, each of extent 1.
[[nodiscard]] Tensor squeeze(const Tensor& data, const Shape& axes);
/// Removes every axis of extent 1.
[[nodiscard]] Tensor squeezeAll(const Tensor& data);

/// Inserts axes of extent 1; `axes` are positions in the result.
[[nodiscard]] Tensor unsqueeze(const Tensor& data, const Shape& axes);

}  // namespace graphstep::kernels

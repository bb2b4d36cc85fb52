#pragma once

#include "executors/kernels/sampling.h"

/// Variants of the kernels in sampling.h, with the same operands.
namespace graphstep::kernels {

/// As roiAlign(), but each bin gives the largest of zero and its interpolated samples.
[[nodiscard]] Tensor roiLargestSample(const Tensor& data, const Tensor& boxes, const Shape& images,
                                      const RoiOptions& options);

/// Bilinear samples spread evenly from corner to corner of boxes that are given as fractions of the image. Samples
/// outside it are zero.
[[nodiscard]] Tensor cropAndResize(const Tensor& data, const Tensor& boxes, const Shape& images,
                                   const RoiOptions& options);

struct Deformation {
    Tensor offsets;
    Tensor mask;
};

/// Operands with which convolveDeformed() reads nothing for a tap outside the image, and the last element for one
/// that lies less than a step after it.
[[nodiscard]] Deformation confinedToImage(const Deformation& deformation, const WindowAxes& axes);

}  // namespace graphstep::kernels

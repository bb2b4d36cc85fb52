#pragma once

#include "core/tensor/tensor.h"

/// A signal's last axis has extent 1 for real numbers, or 2 for real and imaginary parts.
namespace graphstep::kernels {

struct FourierOptions {
    std::int64_t axis = -2;
    std::int64_t length = 1;  ///< Of the transform. The signal is cut or padded with zeros to fit.
    bool inverse = false;     ///< Also divides by the length.
    /// The spectrum is only its first length / 2 + 1 bins. The inverse then gives a real signal.
    bool oneSided = false;
};

[[nodiscard]] Tensor fourierTransform(const Tensor& signal, const FourierOptions& options);

/// [batch, time, parts] as [batch, frames, length, parts], with frames that start `step` apart.
[[nodiscard]] Tensor overlappingFrames(const Tensor& signal, std::int64_t length, std::int64_t step);

struct MelOptions {
    std::int64_t bands;
    std::int64_t transformLength;
    std::int64_t sampleRate;
    double lowestHertz;
    double highestHertz;
};

/// F64 [transformLength / 2 + 1, bands]: triangular filters whose corners lie on whole bins.
[[nodiscard]] Tensor melFilters(const MelOptions& options);

}  // namespace graphstep::kernels

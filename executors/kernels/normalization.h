#pragma once

#include "core/tensor/tensor.h"

/// All for float data. Scales, biases and statistics may have any float type.
namespace graphstep::kernels {

/// Along one axis. A line that is all minus infinity gives NaN.
[[nodiscard]] Tensor softmax(const Tensor& data, std::int64_t axis);
[[nodiscard]] Tensor logSoftmax(const Tensor& data, std::int64_t axis);

enum class EpsilonPlace { InsideRoot, OutsideRoot };

struct NormalizeOptions {
    Shape axes;  ///< Those that the statistics are taken over.
    double epsilon = 0;
    EpsilonPlace epsilonPlace = EpsilonPlace::InsideRoot;
    bool subtractMean = true;       ///< Otherwise the data is divided by its root mean square.
    const Tensor* scale = nullptr;  ///< Both broadcast to the data.
    const Tensor* bias = nullptr;
};

struct Normalized {
    Tensor result;
    Tensor mean;  ///< Both in the compute type, with the reduced axes kept.
    Tensor inverseDeviation;
};

/// (data - mean) / deviation * scale + bias: layer, instance, RMS and mean-variance normalisation.
[[nodiscard]] Normalized normalize(const Tensor& data, const NormalizeOptions& options);

/// Over groups of channels of [N, C, ...]. `scale` and `bias` have an element for each channel.
[[nodiscard]] Tensor normalizeGroups(const Tensor& data, std::int64_t groups, const Tensor& scale, const Tensor& bias,
                                     double epsilon);

/// Vectors with an element for each channel.
struct BatchStatistics {
    Tensor scale;
    Tensor bias;
    Tensor mean;
    Tensor variance;
};
/// Batch normalisation of [N, C, ...] with given statistics.
[[nodiscard]] Tensor normalizeBatch(const Tensor& data, const BatchStatistics& statistics, double epsilon);

struct LocalResponseOptions {
    std::int64_t size = 1;  ///< Channels in a neighbourhood; if it is even, the extra one comes after.
    double alpha = 1;
    double beta = 1;
    double bias = 1;
};
/// data / (bias + alpha / size * sum of neighbouring channels' squares) ^ beta, for [N, C, ...].
[[nodiscard]] Tensor normalizeLocalResponse(const Tensor& data, const LocalResponseOptions& options);

}  // namespace graphstep::kernels

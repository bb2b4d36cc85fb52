#pragma once

#include "core/tensor/tensor.h"

/// Random numbers that repeat those of well-known generators, for operators whose definition names one.
namespace graphstep::kernels {

enum class Generator {
    Philox,    ///< Philox4x32-10, used as TensorFlow does.
    Mersenne,  ///< MT19937, used as PyTorch does. It has no streams.
};

struct RandomStream {
    Generator generator = Generator::Philox;
    std::uint64_t seed = 0;
    std::uint64_t stream = 0;
};

/// Uniform in [low, high), which are single elements of the result's type.
[[nodiscard]] Tensor drawUniform(const Shape& shape, const Tensor& low, const Tensor& high, const RandomStream& source);

/// I64 [batch, samples]: for each of `draws`, which are in [0, 1), the class of `weights` [batch, classes] that it
/// hits.
[[nodiscard]] Tensor pickClasses(const Tensor& weights, const Tensor& draws, bool withReplacement);

}  // namespace graphstep::kernels

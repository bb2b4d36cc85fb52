#pragma once

#include <optional>

#include "core/tensor/quantization.h"
#include "core/tensor/tensor.h"

namespace graphstep::kernels {

using graphstep::Quantization;

struct QuantizeOptions {
    DType target = DType::U8;
    DType precision = DType::F32;  ///< Of the division by the scale.
    bool saturate = true;          ///< For 8-bit floats; integers always saturate.
};

/// Halves round to even.
[[nodiscard]] Tensor quantize(const Tensor& data, const Quantization& quantization, const QuantizeOptions& options);
[[nodiscard]] Tensor dequantize(const Tensor& data, const Quantization& quantization, DType result = DType::F32);

/// The U8 quantisation whose range just covers the data and zero.
[[nodiscard]] Quantization fittedQuantization(const Tensor& data);

/// I32: integer data less a zero point of its type that broadcasts to it. Products of these are exact.
[[nodiscard]] Tensor withoutZeroPoint(const Tensor& data, const std::optional<Tensor>& zeroPoint);

/// round(float32(sums) * multiplier) + zeroPoint, saturated to the zero point's type. Both broadcast to the sums.
[[nodiscard]] Tensor requantize(const Tensor& sums, const Tensor& multiplier, const Tensor& zeroPoint);

/// Widens the last axis of U8 data into its 2-, 4- or 8-bit fields, lowest first. The result is U8.
[[nodiscard]] Tensor unpackFields(const Tensor& bytes, std::int64_t bits);

}  // namespace graphstep::kernels

#pragma once

#include "executors/kernels/elementwise.h"
#include "executors/kernels/support.h"
#include "executors/kernels/window.h"
#include "executors/ops/onnx/onnx_ops.h"

/// What the ONNX adapters share.
namespace graphstep::onnxops {

// Adapters do little but call kernels. Each is named after its operator with "Op" added, so it hides none of them.
using namespace kernels;

inline constexpr std::string_view mlDomain = "ai.onnx.ml";
inline constexpr std::string_view microsoftDomain = "com.microsoft";

[[nodiscard]] std::int64_t intAttribute(const OpCall& op, std::string_view name);
[[nodiscard]] std::int64_t intAttribute(const OpCall& op, std::string_view name, std::int64_t fallback);
/// Float attributes are float32 in a file, and so are their defaults.
[[nodiscard]] double realAttribute(const OpCall& op, std::string_view name, float fallback);
[[nodiscard]] bool flagAttribute(const OpCall& op, std::string_view name, bool fallback = false);
/// Empty if the node lacks it, as are the next two.
[[nodiscard]] Shape intsAttribute(const OpCall& op, std::string_view name);
[[nodiscard]] std::vector<double> realsAttribute(const OpCall& op, std::string_view name);
[[nodiscard]] std::vector<std::string> stringsAttribute(const OpCall& op, std::string_view name);
/// As a vector, the first of these list or tensor attributes that the node has and that is not empty.
[[nodiscard]] Tensor listAttribute(const OpCall& op, std::initializer_list<std::string_view> names);
/// An element type given by its number; `fallback` if the attribute is missing or 0.
[[nodiscard]] DType typeAttribute(const OpCall& op, std::string_view name, DType fallback);

/// A list that is input `index` from version `since` on and an attribute before that. Empty if the node has neither.
[[nodiscard]] Shape listArgument(const OpCall& op, std::string_view name, std::int64_t since, std::size_t index);

/// The input, which must have a float type.
[[nodiscard]] const Tensor& floatInput(const OpCall& op, std::size_t index);
[[nodiscard]] std::optional<Tensor> inputIfGiven(const OpCall& op, std::size_t index);

/// Reading::attributes of a convolution.
inline constexpr std::string_view convolutionAttributes = "auto_pad dilations group kernel_shape pads strides";

/// From kernel_shape, strides, dilations, pads, auto_pad and ceil_mode.
[[nodiscard]] Window windowOf(const OpCall& op);

/// `x`, plus input `index` in x's type if the node has it.
[[nodiscard]] Tensor plusOptionalInput(const Tensor& x, const OpCall& op, std::size_t index);

/// The attribute `scale` of an attention operator, for which 0 asks for the default.
[[nodiscard]] std::optional<double> scaleOf(const OpCall& op);
/// I64: 0, 1, ..., count - 1.
[[nodiscard]] Tensor positionsUpTo(std::int64_t count);
/// Rotary embedding of [batch, heads, tokens, size]. `positions` is [batch or 1, tokens], or a single position for the
/// first token.
[[nodiscard]] Tensor rotateAt(const Tensor& data, const Tensor& positions, const Tensor& cosines, const Tensor& sines,
                              bool interleaved);

/// What Cast does, to and from strings too, with the node's `saturate` and `round_mode`.
[[nodiscard]] Tensor castElements(const OpCall& op, Tensor x, DType target);

}  // namespace graphstep::onnxops

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/graph/node_view.h"
#include "core/tensor/quantization.h"

// What the numbers and the axes of a value mean.
namespace graphstep {

/// ValueInfo::quantization with its tensors at hand, as kernels::dequantize() takes it. None if the value is not
/// quantised, or `read` lacks its scale or zero point.
[[nodiscard]] std::optional<Quantization> quantizationOf(const ValueInfo& value, const ValueReader& read);

/// The same where the format stores the scale and the zero point beside the value, so that no run is needed.
[[nodiscard]] std::optional<Quantization> storedQuantizationOf(const ValueInfo& value);

/// "scale 0.0235, zero point -128" or "16 scales along axis 0". Empty unless the format stores these beside the value.
[[nodiscard]] std::string describeStoredQuantization(const ValueInfo& value);

/// In a tensor of that rank; none if the layout is unknown.
[[nodiscard]] std::optional<std::int64_t> channelAxis(TensorLayout layout, std::int64_t rank);

/// Gives values the layouts that their operators demand, and hands those and quantisations on through the nodes that
/// keep them. Part of finishGraph().
void spreadMeanings(Graph& graph);

}  // namespace graphstep

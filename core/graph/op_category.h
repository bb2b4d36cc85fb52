#pragma once

#include <cstdint>
#include <string_view>

namespace graphstep {

/// The kinds of operator that a drawing tells apart by colour.
enum class OpCategory : std::uint8_t {
    Layer,
    Attention,
    Activation,
    Pool,
    Normalization,
    Math,
    Reduction,
    Shape,
    Tensor,
    Quantization,
    Control,
    Constant,
    Other,
};

inline constexpr int opCategoryCount = int(OpCategory::Other) + 1;

/// The category as a legend names it.
[[nodiscard]] std::string_view name(OpCategory category);

}  // namespace graphstep

#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"

namespace graphstep {

// The codes of float types narrower than 32 bits.

[[nodiscard]] float decodeNarrowFloat(DType type, std::uint16_t code);
/// Rounds to nearest even. `saturate` only concerns the 8-bit types.
[[nodiscard]] std::uint16_t encodeNarrowFloat(DType type, double value, bool saturate);

}  // namespace graphstep

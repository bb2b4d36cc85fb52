#pragma once

#include <cstdint>

#include "core/tensor/dtype.h"

namespace graphstep {

/// convertElements() with AVX2, for the types that float16 and quantised models pass through at every node. Returns
/// false, having written nothing, for other types, for floats beyond int32, and on other processors.
[[nodiscard]] bool convertWithVectors(DType from, const void* source, DType to, void* destination, std::int64_t count);

}  // namespace graphstep

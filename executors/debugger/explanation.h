#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/tensor/shape.h"

namespace graphstep {

/// Why a tensor holds a NaN or an infinity.
struct Explanation {
    std::string node;                  ///< The node that made it; empty if an input or a weight brought it in.
    std::optional<std::int64_t> step;  ///< That node's step.
    std::string tensor;                ///< The tensor in which it first appears.
    Shape element;                     ///< Its position there.
    std::string message;               ///< Such as "Sqrt of -0.5 at [0,7,3]".
};

}  // namespace graphstep

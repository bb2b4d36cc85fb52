#pragma once

#include <cstdint>

#include "core/graph/type_info.h"

namespace graphstep {

// How loops of any dialect cut their inputs and join their results.

/// `length` entries of an axis from `begin` on; the axis is kept.
[[nodiscard]] Tensor sliceAlong(const Tensor& tensor, std::int64_t axis, std::int64_t begin, std::int64_t length);

struct JoinOptions {
    std::int64_t axis = 0;  ///< Of the result; may count from the end.
    bool newAxis = true;    ///< Stacks along a new axis, rather than extending one that the pieces have.
    bool reversed = false;
    TypeInfo piece;  ///< What is known of a piece, which gives the result's type when there is none.
};

[[nodiscard]] Tensor joinIterations(const Values& pieces, const JoinOptions& options);

}  // namespace graphstep

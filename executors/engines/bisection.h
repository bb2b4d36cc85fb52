#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep {

/// The positions [first, last] of the earliest and shortest stretch of tensors that shows a fault when it alone is
/// hidden from view.
struct HiddenRange {
    std::size_t first = 0;
    std::size_t last = 0;

    [[nodiscard]] std::vector<ValueId> othersOf(std::span<const ValueId> tensors) const;
};

/// `tensors` are in order of execution, and there is at least one. `goesWrong` is told which of them to expose; it must
/// hold for none and not for all. Calls it about 2 log2(n) times.
[[nodiscard]] HiddenRange bisect(std::span<const ValueId> tensors,
                                 const std::function<bool(const std::vector<ValueId>& exposed)>& goesWrong);

}  // namespace graphstep

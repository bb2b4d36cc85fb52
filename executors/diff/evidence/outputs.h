#pragma once

#include <optional>

#include "executors/diff/policy/evidence.h"

namespace graphstep::diff {

/// Measures an output against its reference: whole, without the rows' offsets, by slices and by its choices. Both are
/// in real form. Which of them are discrete, and how coarse, is the caller's to fill in.
[[nodiscard]] OutputEvidence measureOutput(const Value& reference, const Value& other, TensorLayout layout,
                                           std::optional<ElementTolerance> tolerance = {});

}  // namespace graphstep::diff

#pragma once

#include <string>

#include "core/tensor/tensor.h"
#include "executors/diff/explain/reason.h"

namespace graphstep::diff {

/// What the error has in common across elements, if anything: "B is 0.125 times A", "only channel 3 differs".
/// Errors below `tolerance`, relative to the largest magnitude, count as none. The two have one size.
[[nodiscard]] std::string errorPattern(const Tensor& a, const Tensor& b, double tolerance, const Sides& sides);

}  // namespace graphstep::diff

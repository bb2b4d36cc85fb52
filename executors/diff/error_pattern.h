#pragma once

#include <string>

#include "core/tensor/tensor.h"

namespace graphstep::compare {

/// What the error has in common across elements, if anything: "B is 0.125 times A", "only channel 3 differs".
/// Errors below `tolerance`, relative to the largest magnitude, count as none. The two have one size.
[[nodiscard]] std::string errorPattern(const Tensor& a, const Tensor& b, double tolerance);

}  // namespace graphstep::compare

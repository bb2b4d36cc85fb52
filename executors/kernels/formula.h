#pragma once

#include <functional>

#include "core/tensor/tensor.h"

/// For real functions that are too rare to deserve a loop of their own. They are computed in double precision, and the
/// result has the type of the first operand.
namespace graphstep::kernels {

[[nodiscard]] Tensor applyFormula(const Tensor& x, const std::function<double(double)>& formula);
/// The operands broadcast as in NumPy.
[[nodiscard]] Tensor applyFormula(const Tensor& a, const Tensor& b,
                                  const std::function<double(double, double)>& formula);

}  // namespace graphstep::kernels

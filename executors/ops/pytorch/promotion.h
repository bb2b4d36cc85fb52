#pragma once

#include <vector>

#include "core/tensor/tensor.h"

// PyTorch's type promotion.
namespace graphstep::pytorchops {

struct Operand {
    Tensor tensor;
    bool isNumber = false;  ///< A Python number, and not a tensor.
};

/// As torch.promote_types().
[[nodiscard]] DType promoted(DType a, DType b);
/// As torch.result_type(). Tensors outrank those without axes, which outrank numbers; a lower rank counts only if its
/// kind (bool, integer, float, complex) is higher.
[[nodiscard]] DType resultType(const std::vector<Operand>& operands, DType defaultFloat);
/// The tensors in the one type that holds them all, whatever their ranks.
[[nodiscard]] std::vector<Tensor> inOneType(std::vector<Tensor> tensors);

}  // namespace graphstep::pytorchops

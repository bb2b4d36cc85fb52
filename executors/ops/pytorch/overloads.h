#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "executors/ops/op_entry.h"
#include "executors/ops/pytorch/call.h"

// The tables of PyTorch's operators, and what their adapters share.
namespace graphstep::pytorchops {

using Adapter = Values (*)(const Call&);

/// Overloads that one adapter serves.
struct Overloads {
    /// Between spaces. "add[_].Tensor" is add.Tensor and add_.Tensor, whose result takes the type of its first
    /// argument.
    std::string_view names;
    /// Those that the adapter accounts for besides "self" and "input", as in Reading::attributes.
    std::string_view arguments;
    Adapter run = nullptr;
    std::string_view domain;
};

using OverloadTable = std::span<const Overloads>;

[[nodiscard]] OverloadTable arithmeticOps();
[[nodiscard]] OverloadTable creationOps();
[[nodiscard]] OverloadTable functionOps();
[[nodiscard]] OverloadTable indexingOps();
[[nodiscard]] OverloadTable layerOps();
[[nodiscard]] OverloadTable movementOps();
[[nodiscard]] OverloadTable normalizationOps();
[[nodiscard]] OverloadTable numberOps();
[[nodiscard]] OverloadTable quantizedOps();
[[nodiscard]] OverloadTable reductionOps();
[[nodiscard]] OverloadTable viewOps();
[[nodiscard]] OverloadTable windowOps();
/// Those with bodies or state.
[[nodiscard]] OpFamily controlOps();

/// Null if there is none.
[[nodiscard]] const Overloads* findOverload(std::string_view domain, std::string_view name);

/// A tensor without axes as a vector, and any other as it is.
[[nodiscard]] inline Tensor withAnAxis(const Tensor& tensor) {
    return tensor.rank() == 0 ? tensor.reshaped({1}) : tensor;
}

[[nodiscard]] inline Values valuesOf(const std::vector<Tensor>& tensors) {
    return {tensors.begin(), tensors.end()};
}

[[nodiscard]] inline const Tensor* orNull(const std::optional<Tensor>& tensor) {
    return tensor ? &*tensor : nullptr;
}

/// I64: each element's row-major position. What an operator picks of these tells where to write.
[[nodiscard]] Tensor positionsIn(const Shape& shape);

}  // namespace graphstep::pytorchops

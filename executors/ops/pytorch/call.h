#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/formats/pytorch/operands.h"
#include "executors/ops/op_call.h"
#include "executors/ops/pytorch/promotion.h"

namespace graphstep::pytorchops {

/// One execution of a node, with its arguments under the names of PyTorch's schema. Any number may be written in the
/// file or computed by other nodes. An argument that is None or omitted takes the fallback, and fails without one.
class Call {
public:
    explicit Call(const OpCall& op);

    [[nodiscard]] const OpCall& op() const { return op_; }
    [[nodiscard]] bool has(std::string_view name) const;

    /// The first argument, which schemas call "self" or "input".
    [[nodiscard]] Tensor self() const;
    /// A tensor, or a number as a scalar of type Bool, I64 or F64.
    [[nodiscard]] Tensor tensor(std::string_view name) const { return operand(name).tensor; }
    /// By position among the inputs, for overloads that name the same argument differently.
    [[nodiscard]] Tensor tensorAt(std::size_t position) const;
    [[nodiscard]] std::optional<Tensor> optionalTensor(std::string_view name) const;
    [[nodiscard]] Operand operand(std::string_view name) const;
    [[nodiscard]] std::vector<Tensor> tensors(std::string_view name) const;
    [[nodiscard]] std::vector<std::optional<Tensor>> optionalTensors(std::string_view name) const;

    [[nodiscard]] std::int64_t integer(std::string_view name, std::optional<std::int64_t> fallback = {}) const;
    [[nodiscard]] double real(std::string_view name, std::optional<double> fallback = {}) const;
    [[nodiscard]] bool flag(std::string_view name, bool fallback = false) const;
    /// Empty for None. A single number counts as a list of one.
    [[nodiscard]] Shape integers(std::string_view name) const;
    [[nodiscard]] std::vector<double> reals(std::string_view name) const;
    [[nodiscard]] DType dtype(std::string_view name, DType fallback) const;
    /// An axis of self(), from the front. A tensor without axes counts as having one.
    [[nodiscard]] std::int64_t axis(std::string_view name, std::optional<std::int64_t> fallback = {}) const;

    /// What torch.get_default_dtype() was at the export, as far as the declared result shows.
    [[nodiscard]] DType defaultFloat() const;
    /// `type` if that is a float, and defaultFloat() otherwise.
    [[nodiscard]] DType floatFor(DType type) const { return isFloat(type) ? type : defaultFloat(); }
    /// The type in which these arguments meet. Those that are None do not count.
    [[nodiscard]] DType commonType(std::initializer_list<std::string_view> names) const;

    /// The same call on another first argument.
    [[nodiscard]] Call on(Tensor self) const;

private:
    struct Input {
        pytorchformat::OperandName name;
        std::optional<Tensor> tensor;
    };

    [[nodiscard]] const Input* find(std::string_view name) const;
    [[nodiscard]] std::vector<Tensor> numbers(std::string_view name) const;

    const OpCall& op_;
    std::vector<Input> inputs_;
};

}  // namespace graphstep::pytorchops

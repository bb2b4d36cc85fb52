#pragma once

#include <vector>

#include "core/formats/tosa/operands.h"
#include "executors/ops/operator_set.h"

namespace graphstep::tosaops {

extern const OperatorSet operators;

[[nodiscard]] OpFamily controlOps();
[[nodiscard]] OpFamily elementwiseOps();
[[nodiscard]] OpFamily layerOps();
[[nodiscard]] OpFamily movementOps();

/// One execution of a node that has passed the validity rules, so its types, ranks and arguments are sound.
class Call : public tosaformat::Operands {
public:
    Call(const tosaformat::CheckedCall& checked, const OpCall& op)
        : Operands(checked.operands), op_(op), resultShape_(checked.resultShape) {}

    [[nodiscard]] const Tensor& input(std::size_t index = 0) const { return op_.input(index); }
    [[nodiscard]] DType resultType() const { return result().dtype; }
    [[nodiscard]] const Shape& resultShape() const { return resultShape_; }
    [[nodiscard]] bool ignoresNan() const { return isFloat(dtype()) && word("nan_mode") == "IGNORE"; }

private:
    const OpCall& op_;
    const Shape& resultShape_;
};

using Adapter = Values (*)(const Call&);

[[nodiscard]] Values runChecked(const OpCall& op, Adapter adapter);

/// The table row of an operator that exists from version `since` on.
template <Adapter Run>
[[nodiscard]] constexpr OpEntry row(std::string_view name, std::int64_t since = tosaformat::firstVersion) {
    return {.name = name, .since = since, .run = [](const OpCall& op) { return runChecked(op, Run); }};
}

/// `x` with `replacement` wherever it is NaN.
[[nodiscard]] Tensor replaceNan(const Tensor& x, const Tensor& replacement);

}  // namespace graphstep::tosaops

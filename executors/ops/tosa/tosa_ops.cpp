#include "executors/ops/tosa/tosa_ops.h"

#include "core/formats/tosa/signatures.h"
#include "core/formats/tosa/tosa_dialect.h"
#include "executors/kernels/elementwise.h"

namespace graphstep::tosaops {
namespace {

std::vector<OpFamily> families() {
    return {controlOps(), elementwiseOps(), layerOps(), movementOps()};
}

/// The reader's tables say what each operator has, and its validity rules or its adapter read all of that.
Reading reading(const Node& node, const OpEntry& /*entry*/) {
    return {tosaformat::mostInputs(node), tosaformat::attributesOf(node.op)};
}

}  // namespace

constinit const OperatorSet operators{.dialect = &tosaformat::dialect, .families = families, .reading = reading};

Values runChecked(const OpCall& op, Adapter adapter) {
    Values inputs;
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        inputs.emplace_back(op.input(i));
    }
    const tosaformat::CheckedCall checked = tosaformat::checkCall(op.graph(), op.node(), inputs);
    return adapter(Call(checked, op));
}

Tensor replaceNan(const Tensor& x, const Tensor& replacement) {
    return kernels::select(kernels::isOfClass(kernels::FloatClass::Nan, x), replacement, x);
}

}  // namespace graphstep::tosaops

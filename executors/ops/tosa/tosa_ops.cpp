#include "executors/ops/tosa/tosa_ops.h"

#include "core/formats/tosa/tosa_dialect.h"
#include "executors/kernels/elementwise.h"

namespace graphstep::tosaops {
namespace {

std::vector<OpFamily> families() {
    return {controlOps(), elementwiseOps(), layerOps(), movementOps()};
}

}  // namespace

constinit const OperatorSet operators{.dialect = &tosaformat::dialect, .families = families};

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

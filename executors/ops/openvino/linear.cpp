#include <cmath>
#include <limits>

#include "executors/kernels/einsum.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/inverse.h"
#include "executors/kernels/matmul.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

Values product(const OpCall& op) {
    return {matMul(op.input(0), op.input(1),
                   {op.attribute<bool>("transpose_a", false), op.attribute<bool>("transpose_b", false)})};
}

Values contraction(const OpCall& op) {
    return {einsum(op.attribute<std::string>("equation"), op.inputs())};
}

/// Any number of leading axes broadcast, so this is built from products rather than from the kernel for heads.
Values attention(const OpCall& op) {
    const Tensor query = widen(op.input(0));
    const double scale = op.scalarInput<double>(4, 1 / std::sqrt(double(query.dim(-1))));
    Tensor scores = matMul(scaled(query, scale), widen(op.input(1)), {.transposeB = true});
    const Tensor hidden = scalarLike(scores, -std::numeric_limits<double>::infinity());
    if (op.attribute<bool>("causal", false)) {
        scores =
            select(keepTriangle(Tensor::filled(DType::Bool, {scores.dim(-2), scores.dim(-1)}, 1), Triangle::Lower, 0),
                   scores, hidden);
    } else if (const Tensor* mask = op.optionalInput(3)) {
        scores =
            mask->dtype() == DType::Bool ? select(*mask, scores, hidden) : add(scores, convert(*mask, scores.dtype()));
    }
    const std::int64_t keys = scores.dim(-1);
    if (const Tensor* sink = op.optionalInput(5)) {
        const Shape column = joined(subShape(scores.shape(), 0, scores.rank() - 1), {1});
        scores = concat({scores, broadcastTo(convert(*sink, scores.dtype()), column)}, -1);
    }
    return {convert(matMul(slice(softmax(scores, -1), {{-1, 0, keys}}), widen(op.input(2))), op.input(0).dtype())};
}

Values inverted(const OpCall& op) {
    const Tensor inverse = invertMatrices(op.input(0));
    return {op.attribute<bool>("adjoint", false) ? moveAxis(inverse, -1, -2) : inverse};
}

constexpr OpEntry table[] = {
    {.name = "MatMul", .run = product, .reads = {2, "transpose_a transpose_b"}},
    {.name = "Einsum", .since = 7, .run = contraction, .reads = {anyNumber, "equation"}},
    {.name = "ScaledDotProductAttention", .since = 13, .run = attention, .reads = {6, "causal"}},
    {.name = "Inverse", .since = 14, .run = inverted, .reads = {1, "adjoint"}},
};

}  // namespace

OpFamily linearOps() {
    return table;
}

}  // namespace graphstep::openvinoops

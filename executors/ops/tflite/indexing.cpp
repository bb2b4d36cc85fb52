#include "executors/kernels/indexing.h"

#include "core/base/error.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/generate.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/quantize.h"
#include "executors/kernels/rearranging.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

Values gatherSlices(const OpCall& op) {
    const Tensor& indices = indicesInput(op, 1);
    const auto batchDims = op.attribute<std::int64_t>("batch_dims", 0);
    return {gather(op.input(0), indices,
                   {.axis = normalizeAxis(op.attribute<std::int64_t>("axis", 0), op.input(0).rank()),
                    .batchDims = batchDims < 0 ? batchDims + indices.rank() : batchDims})};
}

Values gatherPoints(const OpCall& op) {
    return {gatherNd(op.input(0), indicesInput(op, 1))};
}

/// A quantised table can give floats, and then only the rows that are picked are dequantised.
Values lookUpRows(const OpCall& op) {
    const Tensor& indices = indicesInput(op, 1);
    requireRank(indices, 1, "the indices");
    const Tensor rows = gather(op.input(0), indices, {});
    if (!isCoded(op) || !isFloat(resultType(op))) {
        return {rows};
    }
    Quantization meaning = quantizationIn(op, op.node().input(0));
    if (meaning.scale.size() > 1 && (meaning.axis == 0 || meaning.blockSize != 0)) {
        meaning.scale = gather(meaning.scale, indices, {});
        meaning.zeroPoint = meaning.zeroPoint ? std::optional(gather(*meaning.zeroPoint, indices, {})) : std::nullopt;
    }
    return {dequantize(rows, meaning)};
}

Values scatterPoints(const OpCall& op) {
    const Tensor& updates = op.input(1);
    return {scatterNd(Tensor::zeros(updates.dtype(), op.integers(2)), indicesInput(op, 0), updates,
                      updates.dtype() == DType::Bool ? ScatterMode::Max : ScatterMode::Add)};
}

Values sparseToDense(const OpCall& op) {
    const Shape shape = op.integers(1);
    const Tensor& given = indicesInput(op, 0);
    const Tensor indices = given.rank() == 2 ? given : given.reshaped({given.size(), 1});
    requireSingleElement(op.input(3));
    return {
        scatterNd(broadcastTo(op.input(3).reshaped({}), shape), indices, broadcastTo(op.input(2), {indices.dim(0)}))};
}

Values updateBlock(const OpCall& op) {
    return {withBlock(op.input(0), op.input(1), op.integers(2))};
}

Values markIndices(const OpCall& op) {
    return {oneHot(op.input(0), op.input(3), op.input(2),
                   {.depth = op.scalarInput<std::int64_t>(1),
                    .axis = op.attribute<std::int64_t>("axis"),
                    .negativeFromEnd = false})};
}

Values positionsOfTruth(const OpCall& op) {
    return {transpose(nonZero(op.input(0)), {1, 0})};
}

Values diagonalMatrix(const OpCall& op) {
    const Tensor& diagonal = op.input(0);
    const Tensor isDiagonal = eye(DType::Bool, diagonal.dim(-1), diagonal.dim(-1), 0);
    return {select(isDiagonal, unsqueeze(diagonal, {-1}), Tensor::zeros(diagonal.dtype(), {}))};
}

Values setDiagonal(const OpCall& op) {
    const Tensor& matrices = op.input(0);
    const std::int64_t rows = matrices.dim(-2);
    const std::int64_t columns = matrices.dim(-1);
    requireShape(op.input(1), joined(subShape(matrices.shape(), 0, matrices.rank() - 2), {std::min(rows, columns)}),
                 "the diagonal");
    return {select(eye(DType::Bool, rows, columns, 0), unsqueeze(op.input(1), {rows <= columns ? -1 : -2}), matrices)};
}

constexpr OpEntry table[] = {
    row<gatherSlices>("GATHER", {2, "axis batch_dims"}),
    row<gatherPoints>("GATHER_ND", {2}),
    row<lookUpRows>("EMBEDDING_LOOKUP", {2}),
    row<scatterPoints>("SCATTER_ND", {3}),
    row<sparseToDense>("SPARSE_TO_DENSE", {4, "", "validate_indices"}),
    row<updateBlock>("DYNAMIC_UPDATE_SLICE", {3}),
    row<markIndices>("ONE_HOT", {4, "axis"}),
    row<positionsOfTruth>("WHERE"),
    row<diagonalMatrix>("MATRIX_DIAG"),
    row<setDiagonal>("MATRIX_SET_DIAG", {2}),
};

}  // namespace

OpFamily indexingOps() {
    return table;
}

}  // namespace graphstep::tfliteops

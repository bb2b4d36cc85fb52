#include "executors/kernels/movement.h"

#include "executors/kernels/indexing.h"
#include "executors/kernels/support.h"
#include "executors/ops/tosa/tosa_ops.h"

namespace graphstep::tosaops {
namespace {

using namespace kernels;
using tosaformat::version11;

Values concatenate(const Call& op) {
    const bool isShapes = op.node().op == "CONCAT_SHAPE";
    std::vector<Tensor> parts;
    for (std::size_t i = 0; i < op.inputCount(); ++i) {
        parts.push_back(isShapes ? op.input(i).reshaped({op.input(i).size()}) : op.input(i));
    }
    return {concat(parts, isShapes ? 0 : op.integer("axis"))};
}

Values padConstant(const Call& op) {
    const Tensor value = convert(op.argument("pad_const"), op.dtype());
    PadOptions options{.value = &value};
    const Shape padding = op.list("padding");
    for (std::size_t i = 0; i < padding.size(); ++i) {
        (i % 2 == 0 ? options.before : options.after).push_back(padding[i]);
    }
    return {pad(op.input(), options)};
}

Values reshape(const Call& op) {
    return {op.input().reshaped(op.resultShape())};
}

Values reverseAxis(const Call& op) {
    return {reverse(op.input(), {op.integer("axis")})};
}

Values sliceBox(const Call& op) {
    std::vector<SliceRange> ranges;
    for (const std::int64_t start : op.list("start")) {
        ranges.push_back({std::ssize(ranges), start, start + op.resultShape()[ranges.size()]});
    }
    return {slice(op.input(), ranges)};
}

Values repeat(const Call& op) {
    return {tile(op.input(), op.list("multiples"))};
}

Values permute(const Call& op) {
    return {transpose(op.input(), op.list("perms"))};
}

/// [N, W * run]: each index and those that follow it. Unlike in other dialects, none may count from the end.
Tensor rowIndices(const Call& op, std::int64_t run) {
    const Shape shape{op.input(1).dim(0), op.input(1).dim(1) * run};
    requireAllocatable(DType::I64, shape);
    Shape rows;
    for (const std::int64_t index : op.list("indices")) {
        requireInRange(index, 0, op.input().dim(1) - run, "an index");
        for (std::int64_t i = 0; i < run; ++i) {
            rows.push_back(index + i);
        }
    }
    return Tensor::of(shape, rows);
}

Values gatherRows(const Call& op) {
    const Tensor indices = rowIndices(op, op.inputCount() == 3 ? op.integer("row_count") : 1);
    return {gather(op.input(), indices, {.axis = 1, .batchDims = 1})};
}

Values scatterRows(const Call& op) {
    const Tensor& updates = op.input(2);
    const Tensor indices = rowIndices(op, 1).reshaped({updates.dim(0), updates.dim(1), 1});
    return {scatterElements(op.input(), broadcastTo(indices, updates.shape()), updates, 1)};
}

Values extent(const Call& op) {
    return {Tensor::of<std::int64_t>(op.resultShape(), {op.input().dim(op.integer("axis"))})};
}

/// The validity rules have made the comparison.
Values assertion(const Call&) {
    return {};
}

constexpr OpEntry table[] = {
    row<concatenate>("CONCAT"),
    row<padConstant>("PAD"),
    row<reshape>("RESHAPE"),
    row<reverseAxis>("REVERSE"),
    row<sliceBox>("SLICE"),
    row<repeat>("TILE"),
    row<permute>("TRANSPOSE"),
    row<gatherRows>("GATHER"),
    row<gatherRows>("ROW_GATHER", version11),
    row<scatterRows>("SCATTER"),
    row<extent>("DIM", 8),
    row<concatenate>("CONCAT_SHAPE", 9),
    row<sliceBox>("SLICE_SHAPE", version11),
    row<assertion>("ASSERT_EQUAL_SHAPE", version11),
};

}  // namespace

OpFamily movementOps() {
    return table;
}

}  // namespace graphstep::tosaops

#include "executors/kernels/pooling.h"

#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

// The same positions with the spatial axes counted in column-major order.
Tensor toColumnMajor(const Tensor& indices, const Shape& dataShape) {
    Shape positions = toVector<std::int64_t>(indices);
    for (std::int64_t& position : positions) {
        if (position < 0) {
            continue;
        }
        const Shape at = unravel(position, dataShape);
        position = at[0] * dataShape[1] + at[1];
        for (std::size_t axis = at.size(); axis-- > 2;) {
            position = position * dataShape[axis] + at[axis];
        }
    }
    return Tensor::of(indices.shape(), positions);
}

Values maxPoolOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    Values outputs{maxPool(data, windowOf(op))};
    if (op.wantsOutput(1)) {
        const Tensor indices = maxPoolIndices(data, windowOf(op));
        outputs.emplace_back(flagAttribute(op, "storage_order") ? toColumnMajor(indices, data.shape()) : indices);
    }
    return outputs;
}

Values averagePoolOp(const OpCall& op) {
    const bool included = flagAttribute(op, "count_include_pad");
    return {averagePool(floatInput(op, 0), windowOf(op),
                        included ? PaddingInAverage::Included : PaddingInAverage::Excluded)};
}

Values lpPoolOp(const OpCall& op) {
    return {normPool(op.input(0), windowOf(op), realAttribute(op, "p", 2))};
}

template <Reduction Kind>
Values globalPoolOp(const OpCall& op) {
    const Tensor& data = floatInput(op, 0);
    requireRankAtLeast(data, 2, "the data");
    return {reduce(Kind, data, axisRange(2, data.rank()), true)};
}

Values globalLpPoolOp(const OpCall& op) {
    return {normPool(op.input(0), {.kernel = subShape(op.input(0).shape(), 2)}, realAttribute(op, "p", 2))};
}

// The indices count within the shape that the window implies; a larger output_shape pads that at the end.
Values maxUnpoolOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    requireRankAtLeast(data, 3, "the data");
    requireShape(op.input(1), data.shape(), "the indices");
    const WindowAxes axes = resolveTransposedWindow(windowOf(op), subShape(data.shape(), 2), {}, {});
    const Shape implied = joined(subShape(data.shape(), 0, 2), extentsOf(axes, &WindowAxis::input));
    const Tensor result = scatterElements(Tensor::zeros(data.dtype(), {elementCount(implied)}),
                                          op.input(1).reshaped({data.size()}), data.reshaped({data.size()}), 0)
                              .reshaped(implied);
    Shape extra = op.hasInput(2) ? op.integers(2) : implied;
    requireLength(extra.size(), data.rank(), "output_shape");
    for (std::size_t axis = 0; axis < extra.size(); ++axis) {
        extra[axis] = requireInRange(extra[axis], implied[axis], largestParameter, "output_shape") - implied[axis];
    }
    return {pad(result, {.before = Shape(extra.size()), .after = extra})};
}

constexpr OpEntry table[] = {
    {.name = "AveragePool", .run = averagePoolOp},
    {.name = "GlobalAveragePool", .run = globalPoolOp<Reduction::Mean>},
    {.name = "GlobalLpPool", .run = globalLpPoolOp},
    {.name = "GlobalMaxPool", .run = globalPoolOp<Reduction::Max>},
    {.name = "LpPool", .run = lpPoolOp},
    {.name = "MaxPool", .run = maxPoolOp},
    {.name = "MaxUnpool", .since = 9, .run = maxUnpoolOp},
};

}  // namespace

OpFamily poolingOps() {
    return table;
}

}  // namespace graphstep::onnxops

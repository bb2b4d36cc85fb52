#include "executors/kernels/pooling.h"

#include "executors/kernels/indexing.h"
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

// The indices count within output_shape, or else within the shape that the window implies.
Values maxUnpoolOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    requireRankAtLeast(data, 3, "the data");
    requireShape(op.input(1), data.shape(), "the indices");
    const WindowAxes axes = resolveTransposedWindow(windowOf(op), subShape(data.shape(), 2), {}, {});
    const Shape shape =
        op.hasInput(2) ? op.integers(2) : joined(subShape(data.shape(), 0, 2), extentsOf(axes, &WindowAxis::input));
    requireLength(shape.size(), data.rank(), "output_shape");
    return {scatterElements(Tensor::zeros(data.dtype(), {elementCount(shape)}), op.input(1).reshaped({data.size()}),
                            data.reshaped({data.size()}), 0)
                .reshaped(shape)};
}

constexpr OpEntry table[] = {
    {.name = "AveragePool",
     .run = averagePoolOp,
     .reads = {1, "auto_pad ceil_mode count_include_pad dilations kernel_shape pads strides"}},
    {.name = "GlobalAveragePool", .run = globalPoolOp<Reduction::Mean>},
    {.name = "GlobalLpPool", .run = globalLpPoolOp, .reads = {1, "p"}},
    {.name = "GlobalMaxPool", .run = globalPoolOp<Reduction::Max>},
    {.name = "LpPool", .run = lpPoolOp, .reads = {1, "auto_pad ceil_mode dilations kernel_shape p pads strides"}},
    {.name = "MaxPool",
     .run = maxPoolOp,
     .reads = {1, "auto_pad ceil_mode dilations kernel_shape pads storage_order strides"}},
    {.name = "MaxUnpool", .since = 9, .run = maxUnpoolOp, .reads = {3, "kernel_shape pads strides"}},
};

}  // namespace

OpFamily poolingOps() {
    return table;
}

}  // namespace graphstep::onnxops

#include "executors/kernels/movement.h"

#include "executors/kernels/shapes.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Values identityOp(const OpCall& op) {
    return {op.value(0)};
}

Values shapeOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    const auto bound = [&](std::int64_t value) { return value < 0 ? value + data.rank() : value; };
    return {Tensor::vector(
        subShape(data.shape(), bound(intAttribute(op, "start", 0)), bound(intAttribute(op, "end", data.rank()))))};
}

Values sizeOp(const OpCall& op) {
    return {Tensor::scalar(op.input(0).size())};
}

Values reshapeOp(const OpCall& op) {
    const Shape shape = op.version() < 5 ? op.attribute<Shape>("shape") : op.integers(1);
    return {
        reshape(op.input(0), shape, flagAttribute(op, "allowzero") ? ZeroExtent::Literal : ZeroExtent::CopiesInput)};
}

Values flattenOp(const OpCall& op) {
    return {flatten(op.input(0), intAttribute(op, "axis", 1))};
}

Values squeezeOp(const OpCall& op) {
    const Shape axes = listArgument(op, "axes", 13, 1);
    return {axes.empty() ? squeezeAll(op.input(0)) : squeeze(op.input(0), axes)};
}

Values unsqueezeOp(const OpCall& op) {
    return {unsqueeze(op.input(0), op.version() < 13 ? op.attribute<Shape>("axes") : op.integers(1))};
}

Values transposeOp(const OpCall& op) {
    const Shape axes = axisRange(0, op.input(0).rank());
    return {transpose(op.input(0), op.attribute<Shape>("perm", {axes.rbegin(), axes.rend()}))};
}

Values concatOp(const OpCall& op) {
    return {concat(op.inputs(), op.version() < 4 ? intAttribute(op, "axis", 1) : intAttribute(op, "axis"))};
}

Values splitOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    const std::int64_t axis = intAttribute(op, "axis", 0);
    const auto count = std::int64_t(op.outputCount());
    Shape extents =
        op.version() == 1 && op.hasInput(1) ? toVector<std::int64_t>(op.input(1)) : listArgument(op, "split", 13, 1);
    if (extents.empty() && op.hasAttribute("num_outputs") && count > 0) {
        requireInRange(intAttribute(op, "num_outputs"), count, count, "num_outputs");
        extents.assign(count, ceilDivide(data.dim(axis), count));
        std::int64_t rest = data.dim(axis);
        for (std::int64_t& extent : extents) {
            extent = std::min(extent, rest);
            rest -= extent;
        }
    }
    const std::vector<Tensor> parts = extents.empty() ? splitEvenly(data, axis, count) : split(data, axis, extents);
    requireLength(parts.size(), count, "the list of parts, one for each output,");
    return {parts.begin(), parts.end()};
}

Values sliceOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Shape starts = op.version() < 10 ? op.attribute<Shape>("starts") : op.integers(1);
    const Shape ends = op.version() < 10 ? op.attribute<Shape>("ends") : op.integers(2);
    const std::int64_t count = std::ssize(starts);
    Shape axes = listArgument(op, "axes", 10, 3);
    axes = axes.empty() ? axisRange(0, count) : axes;
    const Shape steps = op.hasInput(4) ? op.integers(4) : Shape(count, 1);
    requireLength(ends.size(), count, "ends");
    requireLength(axes.size(), count, "axes");
    requireLength(steps.size(), count, "steps");
    std::vector<SliceRange> ranges;
    for (std::int64_t i = 0; i < count; ++i) {
        // Unlike Python, ONNX moves a start before the first element onto it even when stepping backwards.
        ranges.push_back({axes[i], std::max(starts[i], -data.dim(axes[i])), ends[i], steps[i]});
    }
    return {slice(data, ranges)};
}

Values expandOp(const OpCall& op) {
    return {broadcastTo(op.input(0), broadcastShapes(op.input(0).shape(), op.integers(1)))};
}

Values tile1(const OpCall& op) {
    Shape repeats(op.input(0).rank(), 1);
    repeats[normalizeAxis(op.scalarInput<std::int64_t>(2), op.input(0).rank())] = op.scalarInput<std::int64_t>(1);
    return {tile(op.input(0), repeats)};
}

Values tile6(const OpCall& op) {
    return {tile(op.input(0), op.integers(1))};
}

Values padOp(const OpCall& op) {
    const Tensor& data = op.input(0);
    const bool inputs = op.version() >= 11;
    const Shape pads = inputs ? op.integers(1) : op.attribute<Shape>(op.version() == 1 ? "paddings" : "pads");
    const Shape axes = op.hasInput(3) ? normalizeAxes(op.integers(3), data.rank()) : axisRange(0, data.rank());
    requireLength(pads.size(), 2 * std::ssize(axes), "pads");
    const Tensor value = inputs ? Tensor() : scalarLike(data, realAttribute(op, "value", 0));
    PadOptions options{.before = Shape(data.rank()),
                       .after = Shape(data.rank()),
                       .mode = op.choice<PadMode>("mode", {{"constant", PadMode::Constant},
                                                           {"reflect", PadMode::Reflect},
                                                           {"edge", PadMode::Edge},
                                                           {"wrap", PadMode::Wrap}}),
                       .value = inputs ? op.optionalInput(2) : &value};
    for (std::size_t i = 0; i < axes.size(); ++i) {
        options.before[axes[i]] = pads[i];
        options.after[axes[i]] = pads[axes.size() + i];
    }
    return {pad(data, options)};
}

template <auto Kernel>
Values blocksOp(const OpCall& op) {
    requireRank(op.input(0), 4, "the data");
    const auto order =
        op.choice<BlockOrder>("mode", {{"DCR", BlockOrder::BlocksFirst}, {"CRD", BlockOrder::DepthFirst}});
    return {Kernel(op.input(0), intAttribute(op, "blocksize"), order)};
}

Values triluOp(const OpCall& op) {
    return {keepTriangle(op.input(0), flagAttribute(op, "upper", true) ? Triangle::Upper : Triangle::Lower,
                         op.scalarInput<std::int64_t>(1, 0))};
}

Values reverseSequenceOp(const OpCall& op) {
    return {reverseSequences(op.input(0), op.integers(1), intAttribute(op, "batch_axis", 1),
                             intAttribute(op, "time_axis", 0))};
}

constexpr OpEntry table[] = {
    {.name = "Concat", .run = concatOp, .reads = {anyNumber, "axis"}},
    {.name = "DepthToSpace", .run = blocksOp<depthToSpace>, .reads = {1, "blocksize mode"}},
    {.name = "Expand", .since = 8, .run = expandOp, .reads = {2}},
    {.name = "Flatten", .run = flattenOp, .reads = {1, "axis"}},
    {.name = "Identity", .run = identityOp},
    {.name = "Pad", .run = padOp, .reads = {1, "mode paddings<2 pads value"}},
    {.name = "Pad", .since = 11, .run = padOp, .reads = {4, "mode"}},
    {.name = "Reshape", .run = reshapeOp, .reads = {1, "shape"}},
    {.name = "Reshape", .since = 5, .run = reshapeOp, .reads = {2, "allowzero"}},
    {.name = "ReverseSequence", .since = 10, .run = reverseSequenceOp, .reads = {2, "batch_axis time_axis"}},
    {.name = "Shape", .run = shapeOp, .reads = {1, "end start"}},
    {.name = "Size", .run = sizeOp},
    {.name = "Slice", .run = sliceOp, .reads = {1, "axes ends starts"}},
    {.name = "Slice", .since = 10, .run = sliceOp, .reads = {5}},
    {.name = "SpaceToDepth", .run = blocksOp<spaceToDepth>, .reads = {1, "blocksize mode"}},
    {.name = "Split", .run = splitOp, .reads = {2, "axis num_outputs split"}},
    {.name = "Squeeze", .run = squeezeOp, .reads = {2, "axes"}},
    {.name = "Tile", .run = tile1, .reads = {3}},
    {.name = "Tile", .since = 6, .run = tile6, .reads = {2}},
    {.name = "Transpose", .run = transposeOp, .reads = {1, "perm"}},
    {.name = "Trilu", .since = 14, .run = triluOp, .reads = {2, "upper"}},
    {.name = "Unsqueeze", .run = unsqueezeOp, .reads = {1, "axes"}},
    {.name = "Unsqueeze", .since = 13, .run = unsqueezeOp, .reads = {2}},
    {.domain = microsoftDomain, .name = "Trilu", .run = triluOp, .reads = {2, "upper"}},
};

}  // namespace

OpFamily movementOps() {
    return table;
}

}  // namespace graphstep::onnxops

#include <algorithm>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/generate.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/rearranging.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

Values reshaped(const OpCall& op) {
    return {reshape(op.input(0), op.integers(1),
                    op.attribute<bool>("special_zero", false) ? ZeroExtent::CopiesInput : ZeroExtent::Literal)};
}

/// An axis may be named twice, and one whose extent is not 1 stays.
Values squeezed(const OpCall& op) {
    const Tensor& data = op.input(0);
    if (!op.hasInput(1) || op.input(1).size() == 0) {
        return {squeezeAll(data)};
    }
    Shape axes;
    for (const std::int64_t given : op.integers(1)) {
        if (const std::int64_t axis = normalizeAxis(given, std::max<std::int64_t>(data.rank(), 1));
            data.rank() > 0 && data.dim(axis) == 1 && std::ranges::count(axes, axis) == 0) {
            axes.push_back(axis);
        }
    }
    return {axes.empty() ? data : squeeze(data, axes)};
}

Values unsqueezed(const OpCall& op) {
    return {unsqueeze(op.input(0), op.integers(1))};
}

Values transposed(const OpCall& op) {
    Shape order = op.integers(1);
    if (order.empty()) {
        order = axisRange(0, op.input(0).rank());
        std::ranges::reverse(order);
    }
    return {transpose(op.input(0), order)};
}

Values concatenated(const OpCall& op) {
    return {concat(op.inputs(), op.attribute<std::int64_t>("axis"))};
}

Values splitEqually(const OpCall& op) {
    const std::int64_t count = requireInRange(op.attribute<std::int64_t>("num_splits"), std::int64_t(op.outputCount()),
                                              std::int64_t(op.outputCount()), "num_splits");
    const std::vector<Tensor> parts = splitEvenly(op.input(0), op.scalarInput<std::int64_t>(1), count);
    return {parts.begin(), parts.end()};
}

Values variadicSplit(const OpCall& op) {
    const auto axis = op.scalarInput<std::int64_t>(1);
    Shape extents = op.integers(2);
    if (const auto rest = std::ranges::find(extents, -1); rest != extents.end()) {
        std::int64_t total = 1;
        for (const std::int64_t extent : extents) {
            total = checkedAdd(total, extent);
        }
        *rest = op.input(0).dim(axis) - total;
    }
    const std::vector<Tensor> parts = split(op.input(0), axis, extents);
    return {parts.begin(), parts.end()};
}

/// From the inputs start, stop, step and axes, of which `first` is the first.
std::vector<SliceRange> rangesOf(const OpCall& op, std::size_t first) {
    const Shape begins = op.integers(first);
    const Shape ends = op.integers(first + 1);
    const Shape steps = op.integers(first + 2);
    const Shape axes = op.hasInput(first + 3) ? op.integers(first + 3) : axisRange(0, std::ssize(begins));
    requireLength(ends.size(), std::ssize(begins), "stop");
    requireLength(steps.size(), std::ssize(begins), "step");
    requireLength(axes.size(), std::ssize(begins), "axes");
    std::vector<SliceRange> ranges;
    for (std::size_t i = 0; i < begins.size(); ++i) {
        ranges.push_back({axes[i], begins[i], ends[i], steps[i]});
    }
    return ranges;
}

Values sliced(const OpCall& op) {
    return {slice(op.input(0), rangesOf(op, 1))};
}

Values sliceScattered(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Tensor places = slice(Tensor::of(data.shape(), axisRange(0, data.size())), rangesOf(op, 2));
    requireShape(op.input(1), places.shape(), "the updates");
    return {scatter(data.reshaped({data.size()}), places, op.input(1), 0).reshaped(data.shape())};
}

Values stridedSlice(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Shape begins = op.integers(1);
    const Shape ends = op.integers(2);
    const Shape steps = op.hasInput(3) ? op.integers(3) : Shape(begins.size(), 1);
    requireLength(ends.size(), std::ssize(begins), "end");
    requireLength(steps.size(), std::ssize(begins), "stride");
    const auto mask = [&](std::string_view name) {
        auto bits = op.attribute<Integers>(name, {});
        bits.resize(begins.size());
        return bits;
    };
    const Integers openBegin = mask("begin_mask");
    const Integers openEnd = mask("end_mask");
    const Integers isNew = mask("new_axis_mask");
    const Integers isShrunk = mask("shrink_axis_mask");
    const Integers isEllipsis = mask("ellipsis_mask");

    std::vector<Subscript> items;
    for (std::size_t i = 0; i < begins.size(); ++i) {
        using enum Subscript::Kind;
        items.push_back({isEllipsis[i] != 0 ? Ellipsis
                         : isNew[i] != 0    ? NewAxis
                         : isShrunk[i] != 0 ? Index
                                            : Range,
                         openBegin[i] != 0 ? std::nullopt : std::optional(begins[i]),
                         openEnd[i] != 0 ? std::nullopt : std::optional(ends[i]), steps[i]});
    }
    return {subscripted(data, items)};
}

Values broadcast(const OpCall& op) {
    enum class Mode { Numpy, Bidirectional, Explicit };
    const Mode mode = op.choice<Mode>("mode", {{"numpy", Mode::Numpy},
                                               {"bidirectional", Mode::Bidirectional},
                                               {"explicit", Mode::Explicit},
                                               {"none", Mode::Explicit}});
    Tensor data = op.input(0);
    const Shape target = op.integers(1);
    if (mode == Mode::Explicit) {
        const Shape axes = normalizeAxes(op.integers(2), std::ssize(target));
        requireLength(axes.size(), data.rank(), "axes_mapping");
        Shape placed(target.size(), 1);
        for (std::size_t i = 0; i < axes.size(); ++i) {
            placed[axes[i]] = data.shape()[i];
        }
        data = data.reshaped(placed);
    }
    return {broadcastTo(data, mode == Mode::Bidirectional ? broadcastShapes(data.shape(), target) : target)};
}

Values tiled(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Shape repeats = op.integers(1);
    const std::size_t rank = std::max(repeats.size(), data.shape().size());
    return {tile(data.reshaped(joined(Shape(rank - data.rank(), 1), data.shape())),
                 joined(Shape(rank - repeats.size(), 1), repeats))};
}

Values padded(const OpCall& op) {
    const PadMode mode = op.choice<PadMode>("pad_mode", {{"constant", PadMode::Constant},
                                                         {"edge", PadMode::Edge},
                                                         {"reflect", PadMode::Reflect},
                                                         {"symmetric", PadMode::Symmetric}});
    return {pad(op.input(0),
                {op.integers(1), op.integers(2), mode, mode == PadMode::Constant ? op.optionalInput(3) : nullptr})};
}

Values shapeOf(const OpCall& op) {
    return {convert(Tensor::vector(op.input(0).shape()), typeAttribute(op, "output_type", "i64"))};
}

Values ranged(const OpCall& op) {
    const DType type = op.version() >= 4 ? typeAttribute(op, "output_type") : op.input(0).dtype();
    return {range(convert(op.input(0), type), convert(op.input(1), type), convert(op.input(2), type))};
}

Values reversed(const OpCall& op) {
    if (op.choice<bool>("mode", {{"index", true}, {"mask", false}})) {
        return {reverse(op.input(0), op.integers(1))};
    }
    Shape axes = axisRange(0, op.input(1).size());
    std::erase_if(axes, [&](std::int64_t axis) { return !elementAs<bool>(op.input(1), axis); });
    return {reverse(op.input(0), axes)};
}

Values reversedSequences(const OpCall& op) {
    return {reverseSequences(op.input(0), toVector<std::int64_t>(op.input(1)),
                             op.attribute<std::int64_t>("batch_axis", 0), op.attribute<std::int64_t>("seq_axis", 1))};
}

Values rolled(const OpCall& op) {
    Tensor data = op.input(0);
    const Shape axes = op.integers(2);
    Shape shifts = op.integers(1);
    shifts.resize(shifts.size() == 1 ? axes.size() : shifts.size(), shifts.empty() ? 0 : shifts[0]);
    requireLength(shifts.size(), std::ssize(axes), "shift");
    for (std::size_t i = 0; i < axes.size() && data.size() > 0; ++i) {
        const std::int64_t extent = data.dim(axes[i]);
        const std::int64_t cut = (extent - shifts[i] % extent) % extent;
        data = concat({slice(data, {{axes[i], cut, extent}}), slice(data, {{axes[i], 0, cut}})}, axes[i]);
    }
    return {data};
}

template <Tensor (*Rearrange)(const Tensor&, std::int64_t, BlockOrder)>
Values blocked(const OpCall& op) {
    return {Rearrange(op.input(0), op.attribute<std::int64_t>("block_size", 1),
                      op.choice<BlockOrder>("mode", {{"blocks_first", BlockOrder::BlocksFirst},
                                                     {"depth_first", BlockOrder::DepthFirst}}))};
}

Values shuffledChannels(const OpCall& op) {
    const Tensor& data = op.input(0);
    const AxisSplit parts = splitAt(data.shape(), op.attribute<std::int64_t>("axis", 1));
    const auto groups = op.attribute<std::int64_t>("group", 1);
    const Tensor grouped =
        data.reshaped({parts.outer, groups, exactQuotient(parts.extent, groups, "the channels"), parts.inner});
    return {transpose(grouped, {0, 2, 1, 3}).reshaped(data.shape())};
}

Values identityMatrices(const OpCall& op) {
    const Tensor matrix = eye(typeAttribute(op, "output_type"), op.scalarInput<std::int64_t>(0),
                              op.scalarInput<std::int64_t>(1), op.scalarInput<std::int64_t>(2, 0));
    return {op.hasInput(3) ? broadcastTo(matrix, joined(op.integers(3), matrix.shape())) : matrix};
}

/// The block shape has an entry for each axis, and that of the batch is 1.
Shape blocksOf(const OpCall& op) {
    const Shape blocks = op.integers(1);
    requireRankAtLeast(op.input(0), 2, "the data");
    requireLength(blocks.size(), op.input(0).rank(), "block_shape");
    return blocks;
}

Values spaceToBatch(const OpCall& op) {
    const Shape blocks = blocksOf(op);
    return {kernels::spaceToBatch(pad(op.input(0), {op.integers(2), op.integers(3)}), blocks)};
}

Values batchToSpace(const OpCall& op) {
    const Tensor data = kernels::batchToSpace(op.input(0), blocksOf(op));
    const auto negated = [&](std::size_t input) {
        return toVector<std::int64_t>(unary(Unary::Negate, op.input(input)));
    };
    return {pad(data, {negated(2), negated(3)})};
}

constexpr OpEntry table[] = {
    {.name = "Reshape", .run = reshaped, .reads = {2, "special_zero"}},
    {.name = "Squeeze", .run = squeezed, .reads = {2, "", "allow_axis_skip"}},
    {.name = "Unsqueeze", .run = unsqueezed, .reads = {2}},
    {.name = "Transpose", .run = transposed, .reads = {2}},
    {.name = "Concat", .run = concatenated, .reads = {anyNumber, "axis"}},
    {.name = "Split", .run = splitEqually, .reads = {2, "num_splits"}},
    {.name = "VariadicSplit", .run = variadicSplit, .reads = {3}},
    {.name = "Slice", .since = 8, .run = sliced, .reads = {5}},
    {.name = "StridedSlice",
     .run = stridedSlice,
     .reads = {4, "begin_mask ellipsis_mask end_mask new_axis_mask shrink_axis_mask"}},
    {.name = "Broadcast", .run = broadcast, .reads = {3, "mode"}},
    {.name = "Tile", .run = tiled, .reads = {2}},
    {.name = "Pad", .run = padded, .reads = {4, "pad_mode"}},
    {.name = "ShapeOf", .run = shapeOf, .reads = {1, "output_type"}},
    {.name = "Range", .run = ranged, .reads = {3, "output_type"}},
    {.name = "Reverse", .run = reversed, .reads = {2, "mode"}},
    {.name = "ReverseSequence", .run = reversedSequences, .reads = {2, "batch_axis seq_axis"}},
    {.name = "Roll", .since = 7, .run = rolled, .reads = {3}},
    {.name = "DepthToSpace", .run = blocked<depthToSpace>, .reads = {1, "block_size mode"}},
    {.name = "SpaceToDepth", .run = blocked<spaceToDepth>, .reads = {1, "block_size mode"}},
    {.name = "ShuffleChannels", .run = shuffledChannels, .reads = {1, "axis group"}},
    {.name = "Eye", .since = 9, .run = identityMatrices, .reads = {4, "output_type"}},
    {.name = "SliceScatter", .since = 15, .run = sliceScattered, .reads = {6}},
    {.name = "SpaceToBatch", .since = 2, .run = spaceToBatch, .reads = {4}},
    {.name = "BatchToSpace", .since = 2, .run = batchToSpace, .reads = {4}},
};

}  // namespace

OpFamily movementOps() {
    return table;
}

}  // namespace graphstep::openvinoops

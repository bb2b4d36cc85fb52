#include "executors/kernels/movement.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/base/error.h"
#include "executors/kernels/coded_elementwise.h"
#include "executors/kernels/generate.h"
#include "executors/kernels/rearranging.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

/// The real number zero, in the form of the node's result.
Tensor zeroOfResult(const OpCall& op) {
    return isCoded(op) ? scalarLike(op.input(0), double(resultCoding(op).zero))
                       : Tensor::zeros(op.input(0).dtype(), {});
}

/// Old files give the shape as an option, in which [0] stands for a scalar's.
Values reshapeTo(const OpCall& op) {
    if (op.hasInput(1) && op.input(1).rank() == 1) {
        return {reshape(op.input(0), op.integers(1))};
    }
    const auto shape = op.attribute<Shape>("new_shape", {});
    return {reshape(op.input(0), shape == Shape{0} ? Shape() : shape)};
}

Values squeezeAxes(const OpCall& op) {
    const auto axes = op.attribute<Shape>("squeeze_dims", {});
    return {axes.empty() ? squeezeAll(op.input(0)) : squeeze(op.input(0), axes)};
}

Values expandDims(const OpCall& op) {
    return {unsqueeze(op.input(0), {op.scalarInput<std::int64_t>(1)})};
}

Values permute(const OpCall& op) {
    return {transpose(op.input(0), normalizeAxes(op.integers(1), op.input(0).rank()))};
}

Values broadcast(const OpCall& op) {
    return {broadcastTo(op.input(0), op.integers(1))};
}

Values broadcastArguments(const OpCall& op) {
    return {convert(Tensor::vector(broadcastShapes(op.integers(0), op.integers(1))), resultType(op))};
}

Values shapeOf(const OpCall& op) {
    return {convert(Tensor::vector(op.input(0).shape()), resultType(op))};
}

Values rankOf(const OpCall& op) {
    return {Tensor::scalar(std::int32_t(op.input(0).rank()))};
}

Values fill(const OpCall& op) {
    requireRank(op.input(1), 0, "the value");
    return {broadcastTo(op.input(1), op.integers(0))};
}

Values zerosLike(const OpCall& op) {
    return {Tensor::zeros(plainInput(op).dtype(), op.input(0).shape())};
}

Values countOff(const OpCall& op) {
    return {range(op.input(0), op.input(1), op.input(2))};
}

template <Tensor (*Move)(const Tensor&, std::int64_t, BlockOrder)>
Values moveBlocks(const OpCall& op) {
    requireRank(op.input(0), 4, "the input");
    const auto block = op.attribute<std::int64_t>("block_size");
    return {moveAxis(Move(moveAxis(op.input(0), 3, 1), block, BlockOrder::BlocksFirst), 1, 3)};
}

Values sliceBox(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Shape begins = op.integers(1);
    const Shape sizes = op.integers(2);
    requireLength(begins.size(), data.rank(), "the beginning");
    requireLength(sizes.size(), data.rank(), "the size");
    std::vector<SliceRange> ranges;
    for (std::int64_t axis = 0; axis < data.rank(); ++axis) {
        const std::int64_t begin = requireInRange(begins[axis], 0, data.dim(axis), "the beginning");
        const std::int64_t size = requireInRange(sizes[axis], -1, data.dim(axis) - begin, "the size");
        ranges.push_back({axis, begin, size < 0 ? data.dim(axis) : begin + size});
    }
    return {slice(data, ranges)};
}

Values stridedSlice(const OpCall& op) {
    const Shape begins = op.integers(1);
    const Shape ends = op.integers(2);
    const Shape steps = op.integers(3);
    requireInRange(std::ssize(begins), 0, 32, "the length of the beginning");
    requireLength(ends.size(), std::ssize(begins), "the end");
    requireLength(steps.size(), std::ssize(begins), "the strides");
    std::vector<Subscript> items;
    for (std::size_t i = 0; i < begins.size(); ++i) {
        using enum Subscript::Kind;
        const auto has = [&](std::string_view mask) { return (op.attribute<std::int64_t>(mask) >> i & 1) != 0; };
        const std::int64_t end = op.attribute<bool>("offset", false) ? checkedAdd(begins[i], ends[i]) : ends[i];
        items.push_back({has("ellipsis_mask")      ? Ellipsis
                         : has("new_axis_mask")    ? NewAxis
                         : has("shrink_axis_mask") ? Index
                                                   : Range,
                         has("begin_mask") ? std::nullopt : std::optional(begins[i]),
                         has("end_mask") ? std::nullopt : std::optional(end), steps[i]});
    }
    return {subscripted(op.input(0), items)};
}

Values asValues(const std::vector<Tensor>& parts) {
    return {parts.begin(), parts.end()};
}

std::int64_t countOfParts(const OpCall& op, std::string_view attribute) {
    requireLength(op.outputCount(), op.attribute<std::int64_t>(attribute), "the list of outputs");
    return std::int64_t(op.outputCount());
}

Values splitEqually(const OpCall& op) {
    return asValues(splitEvenly(op.input(0), op.scalarInput<std::int64_t>(1), countOfParts(op, "num_splits")));
}

Values splitBySizes(const OpCall& op) {
    const auto axis = op.scalarInput<std::int64_t>(2);
    Shape sizes = op.integers(1);
    requireLength(sizes.size(), countOfParts(op, "num_splits"), "the sizes");
    if (const auto rest = std::ranges::find(sizes, -1); rest != sizes.end()) {
        *rest = 0;
        *rest =
            checkedAdd(op.input(0).dim(axis),
                       checkedMultiply(-1, std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}, checkedAdd)));
    }
    return asValues(split(op.input(0), axis, sizes));
}

Values unpack(const OpCall& op) {
    const auto axis = op.attribute<std::int64_t>("axis");
    requireLength(op.input(0).dim(axis), countOfParts(op, "num"), "the unpacked axis");
    Values parts;
    for (std::int64_t i = 0; i < op.input(0).dim(axis); ++i) {
        parts.emplace_back(sliceAt(op.input(0), axis, i));
    }
    return parts;
}

/// The inputs of a node that joins them. LiteRT rescales only those of a uint8 CONCATENATION.
std::vector<Tensor> partsToJoin(const OpCall& op, bool mayRescale) {
    std::vector<Tensor> parts = op.inputs();
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (!isCoded(op, i)) {
            continue;
        }
        const Coded part = coded(op, i);
        const Coding result = resultCoding(op);
        if (part.scale == result.scale && part.zero == result.zero) {
            continue;
        }
        if (!mayRescale) {
            fail(ErrorKind::InvalidValue,
                 "input {} has the scale {} and the zero point {}, and must have the output's, {} and {}", i,
                 part.scale, part.zero, result.scale, result.zero);
        }
        parts[i] = recodeInFloats(part, result);
    }
    return parts;
}

Values pack(const OpCall& op) {
    requireLength(op.inputCount(), op.attribute<std::int64_t>("values_count"), "the list of inputs");
    return {stack(partsToJoin(op, false), op.attribute<std::int64_t>("axis"))};
}

Values concatenate(const OpCall& op) {
    return {concat(partsToJoin(op, resultType(op) == DType::U8), op.attribute<std::int64_t>("axis"))};
}

Values repeat(const OpCall& op) {
    return {tile(op.input(0), op.integers(1))};
}

Values reverseAxes(const OpCall& op) {
    return {reverse(op.input(0), op.integers(1))};
}

Values reverseSequence(const OpCall& op) {
    return {reverseSequences(op.input(0), op.integers(1), op.attribute<std::int64_t>("batch_dim"),
                             op.attribute<std::int64_t>("seq_dim"))};
}

/// From an input that has a row of two counts for each of `count` axes, the first of which is `firstAxis`.
PadOptions padsFrom(const OpCall& op, std::size_t input, std::int64_t firstAxis, std::int64_t count) {
    requireShape(op.input(input), {count, 2}, "the paddings");
    const Shape pairs = op.integers(input);
    PadOptions options{Shape(op.input(0).rank()), Shape(op.input(0).rank())};
    for (std::int64_t i = 0; i < count; ++i) {
        options.before[firstAxis + i] = requireInRange(pairs[2 * i], 0, largestParameter, "a padding");
        options.after[firstAxis + i] = requireInRange(pairs[2 * i + 1], 0, largestParameter, "a padding");
    }
    return options;
}

Values padConstant(const OpCall& op) {
    PadOptions options = padsFrom(op, 1, 0, op.input(0).rank());
    const Tensor value = op.hasInput(2) ? op.input(2) : zeroOfResult(op);
    options.value = &value;
    return {pad(op.input(0), options)};
}

Values padMirrored(const OpCall& op) {
    PadOptions options = padsFrom(op, 1, 0, op.input(0).rank());
    options.mode = op.choice<PadMode>("mode", {{"REFLECT", PadMode::Reflect}, {"SYMMETRIC", PadMode::Symmetric}});
    return {pad(op.input(0), options)};
}

/// One for each axis of the data.
Shape blockShape(const OpCall& op) {
    Shape blocks = joined({1}, op.integers(1));
    requireRankAtLeast(op.input(0), std::ssize(blocks), "the input");
    blocks.resize(op.input(0).rank(), 1);
    return blocks;
}

Values blocksToBatch(const OpCall& op) {
    const Shape blocks = blockShape(op);
    PadOptions options = padsFrom(op, 2, 1, op.input(1).size());
    const Tensor value = zeroOfResult(op);
    options.value = &value;
    return {spaceToBatch(pad(op.input(0), options), blocks)};
}

Values batchToBlocks(const OpCall& op) {
    const Shape blocks = blockShape(op);
    PadOptions crops = padsFrom(op, 2, 1, op.input(1).size());
    for (Shape* counts : {&crops.before, &crops.after}) {
        std::ranges::transform(*counts, counts->begin(), std::negate());
    }
    return {pad(batchToSpace(op.input(0), blocks), crops)};
}

constexpr Reading two{2};
constexpr Reading three{3};

constexpr OpEntry table[] = {
    row<reshapeTo>("RESHAPE", {2, "new_shape"}),
    row<squeezeAxes>("SQUEEZE", {1, "squeeze_dims"}),
    row<expandDims>("EXPAND_DIMS", two),
    row<permute>("TRANSPOSE", two),
    row<broadcast>("BROADCAST_TO", two),
    row<broadcastArguments>("BROADCAST_ARGS", two),
    row<shapeOf>("SHAPE", {1, "", "out_type"}),
    row<rankOf>("RANK"),
    row<fill>("FILL", two),
    row<zerosLike>("ZEROS_LIKE"),
    row<countOff>("RANGE", three),
    row<moveBlocks<depthToSpace>>("DEPTH_TO_SPACE", {1, "block_size"}),
    row<moveBlocks<spaceToDepth>>("SPACE_TO_DEPTH", {1, "block_size"}),
    row<sliceBox>("SLICE", three),
    row<stridedSlice>("STRIDED_SLICE", {4, "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask offset"}),
    row<splitEqually>("SPLIT", {2, "num_splits"}),
    row<splitBySizes>("SPLIT_V", {3, "num_splits"}),
    row<unpack>("UNPACK", {1, "num axis"}),
    row<pack>("PACK", {anyNumber, "values_count axis"}),
    row<concatenate>("CONCATENATION", {anyNumber, "axis", "fused_activation_function=none"}),
    row<repeat>("TILE", two),
    row<reverseAxes>("REVERSE_V2", two),
    row<reverseSequence>("REVERSE_SEQUENCE", {2, "batch_dim seq_dim"}),
    row<padConstant>("PAD", three),
    row<padConstant>("PADV2", three),
    row<padMirrored>("MIRROR_PAD", {2, "mode"}),
    row<blocksToBatch>("SPACE_TO_BATCH_ND", three),
    row<batchToBlocks>("BATCH_TO_SPACE_ND", three),
};

}  // namespace

OpFamily movementOps() {
    return table;
}

}  // namespace graphstep::tfliteops

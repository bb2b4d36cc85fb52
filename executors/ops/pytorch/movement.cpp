// Operators that copy elements into new memory: joins, pads, repeats and casts.
#include "executors/kernels/movement.h"

#include <algorithm>

#include "executors/kernels/indexing.h"
#include "executors/kernels/shapes.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

Values cast(const Call& call) {
    const DType fallback = call.has("other") ? call.tensor("other").dtype() : call.self().dtype();
    return {convert(call.self(), call.dtype("dtype", fallback))};
}

Values copyInto(const Call& call) {
    const Tensor source = call.tensor(call.has("src") ? "src" : "value");
    return {broadcastTo(convert(source, call.self().dtype()), call.self().shape())};
}

Values concatenate(const Call& call) {
    const std::vector<Tensor> all = inOneType(call.tensors("tensors"));
    // An empty vector joins tensors of any shape, which is how caches start.
    std::vector<Tensor> parts = all;
    std::erase_if(parts, [](const Tensor& part) { return part.shape() == Shape{0}; });
    return {parts.empty() ? concat(all, 0) : concat(parts, call.integer("dim", 0))};
}

Values stackAlong(const Call& call) {
    return {stack(inOneType(call.tensors("tensors")), call.integer("dim", 0))};
}

Values stackSideways(const Call& call) {
    std::vector<Tensor> parts = inOneType(call.tensors("tensors"));
    std::ranges::transform(parts, parts.begin(), withAnAxis);
    return {concat(parts, !parts.empty() && parts[0].rank() == 1 ? 0 : 1)};
}

Shape withLeadingOnes(const Shape& shape, std::size_t rank) {
    return joined(Shape(rank - std::min(rank, shape.size()), 1), shape);
}

Values stackDownwards(const Call& call) {
    std::vector<Tensor> parts = inOneType(call.tensors("tensors"));
    for (Tensor& part : parts) {
        part = part.reshaped(withLeadingOnes(part.shape(), 2));
    }
    return {concat(parts, 0)};
}

Values repeat(const Call& call) {
    const Tensor x = call.self();
    const Shape counts = withLeadingOnes(call.integers(call.has("dims") ? "dims" : "repeats"), x.rank());
    return {tile(x.reshaped(withLeadingOnes(x.shape(), counts.size())), counts)};
}

/// 0, 0, 1, 2, 2, 2 for the counts 2, 1, 3.
Tensor repeatedPositions(const Tensor& counts) {
    const Shape each = toVector<std::int64_t>(counts);
    std::int64_t total = 0;
    for (const std::int64_t count : each) {
        total += requireInRange(count, 0, largestParameter, "a number of repeats");
    }
    Tensor positions = Tensor::uninitialized(DType::I64, {total});
    auto next = positions.mutableData<std::int64_t>().begin();
    for (std::size_t i = 0; i < each.size(); ++i) {
        next = std::fill_n(next, each[i], i);
    }
    return positions;
}

Values repeatEach(const Call& call) {
    const Tensor counts = call.tensor("repeats");
    if (!call.has("self")) {
        return {convert(repeatedPositions(counts), counts.dtype())};
    }
    const Tensor x = call.has("dim") ? withAnAxis(call.self()) : call.self().reshaped({call.self().size()});
    const std::int64_t axis = call.axis("dim", 0);
    return {gather(x, repeatedPositions(broadcastTo(counts, {x.dim(axis)})), {.axis = axis})};
}

Values flip(const Call& call) {
    return {reverse(withAnAxis(call.self()), call.integers("dims")).reshaped(call.self().shape())};
}

Values roll(const Call& call) {
    const Shape shifts = call.integers("shifts");
    Shape axes = call.integers("dims");
    Tensor x = axes.empty() ? call.self().reshaped({call.self().size()}) : call.self();
    axes = axes.empty() ? Shape{0} : axes;
    requireLength(shifts.size(), std::ssize(axes), "shifts");
    for (std::size_t i = 0; i < axes.size() && x.size() > 0; ++i) {
        const std::int64_t cut = -(shifts[i] % x.dim(axes[i]));
        x = concat({slice(x, {{axes[i], cut, INT64_MAX}}), slice(x, {{axes[i], 0, cut}})}, axes[i]);
    }
    return {x.reshaped(call.self().shape())};
}

/// The counts come in pairs, from the last axis backwards.
Values padded(const Call& call, PadMode mode) {
    Tensor x = call.self();
    const Shape counts = call.integers(call.has("pad") ? "pad" : "padding");
    requireInRange(exactQuotient(std::ssize(counts), 2, "the pads of an axis"), 0, x.rank(), "the padded axes");
    const Tensor value = convert(call.optionalTensor("value").value_or(Tensor::scalar(0.0)), x.dtype());
    PadOptions adding{.before = Shape(x.rank()), .after = Shape(x.rank()), .mode = mode, .value = &value};
    PadOptions cropping{.before = Shape(x.rank()), .after = Shape(x.rank())};
    for (std::size_t i = 0; i < counts.size(); ++i) {
        // Only a circular pad crops before it adds.
        PadOptions& step = counts[i] < 0 && mode != PadMode::Wrap ? cropping : adding;
        (i % 2 == 0 ? step.before : step.after)[x.rank() - 1 - i / 2] = counts[i];
    }
    x = pad(x, adding);
    return {std::ranges::all_of(counts, [](std::int64_t count) { return count >= 0; }) ? x : pad(x, cropping)};
}

template <PadMode Mode>
Values padWith(const Call& call) {
    return padded(call, Mode);
}

Values padByMode(const Call& call) {
    return padded(call, call.op().choice<PadMode>("mode", {{"constant", PadMode::Constant},
                                                           {"reflect", PadMode::Reflect},
                                                           {"replicate", PadMode::Edge},
                                                           {"circular", PadMode::Wrap}}));
}

template <Triangle Kept>
Values triangle(const Call& call) {
    return {keepTriangle(call.self(), Kept, call.integer("diagonal", 0))};
}

Values shufflePixels(const Call& call) {
    const Tensor x = call.self();
    requireRankAtLeast(x, 3, "self");
    const Shape batch = subShape(x.shape(), 0, x.rank() - 3);
    const Tensor images = x.reshaped(joined({elementCount(batch)}, subShape(x.shape(), x.rank() - 3)));
    const Tensor result = call.has("upscale_factor")
                              ? depthToSpace(images, call.integer("upscale_factor"), BlockOrder::DepthFirst)
                              : spaceToDepth(images, call.integer("downscale_factor"), BlockOrder::DepthFirst);
    return {result.reshaped(joined(batch, subShape(result.shape(), 1)))};
}

Values shuffleChannels(const Call& call) {
    const Tensor x = call.self();
    const std::int64_t groups = call.integer("groups");
    const std::int64_t members = exactQuotient(x.dim(1), groups, "groups");
    const Tensor grouped = x.reshaped({x.dim(0), groups, members, elementCount(subShape(x.shape(), 2))});
    return {moveAxis(grouped, 1, 2).reshaped(x.shape())};
}

Values broadcastTogether(std::vector<Tensor> tensors) {
    Shape shape;
    for (const Tensor& tensor : tensors) {
        shape = broadcastShapes(shape, tensor.shape());
    }
    for (Tensor& tensor : tensors) {
        tensor = broadcastTo(tensor, shape);
    }
    return valuesOf(tensors);
}

Values meshGrid(const Call& call) {
    std::vector<Tensor> lines = call.tensors("tensors");
    const bool swapsFirstTwo = call.op().choice<bool>("indexing", {{"ij", false}, {"xy", true}}) && lines.size() > 1;
    for (std::int64_t i = 0; i < std::ssize(lines); ++i) {
        lines[i] = alongAxis(withAnAxis(lines[i]), swapsFirstTwo && i < 2 ? 1 - i : i, std::ssize(lines));
    }
    return broadcastTogether(lines);
}

// clang-format off
constexpr Overloads table[] = {
    {"to.dtype to.dtype_layout to.device to.other _to_copy type_as", "dtype other copy", cast},
    {"copy[_] fill[_].Scalar fill[_].Tensor", "src value", copyInto},
    {"cat concat concatenate", "tensors dim", concatenate},
    {"stack", "tensors dim", stackAlong},
    {"hstack", "tensors", stackSideways},
    {"vstack", "tensors", stackDownwards},
    {"repeat tile", "repeats dims", repeat},
    {"repeat_interleave.self_int repeat_interleave.self_Tensor repeat_interleave.Tensor", "repeats dim output_size", repeatEach},
    {"flip", "dims", flip},
    {"roll", "shifts dims", roll},
    {"pad", "pad mode value", padByMode},
    {"constant_pad_nd", "pad value", padWith<PadMode::Constant>},
    {"reflection_pad1d reflection_pad2d reflection_pad3d", "padding", padWith<PadMode::Reflect>},
    {"replication_pad1d replication_pad2d replication_pad3d", "padding", padWith<PadMode::Edge>},
    {"tril[_]", "diagonal", triangle<Triangle::Lower>},
    {"triu[_]", "diagonal", triangle<Triangle::Upper>},
    {"pixel_shuffle pixel_unshuffle", "upscale_factor downscale_factor", shufflePixels},
    {"channel_shuffle", "groups", shuffleChannels},
    {"broadcast_tensors", "tensors", [](const Call& call) { return broadcastTogether(call.tensors("tensors")); }},
    {"meshgrid meshgrid.indexing", "tensors indexing", meshGrid},
};
// clang-format on

}  // namespace

OverloadTable movementOps() {
    return table;
}

}  // namespace graphstep::pytorchops

#include "executors/kernels/indexing.h"

#include <functional>

#include "executors/kernels/movement.h"
#include "executors/kernels/sorting.h"
#include "executors/ops/onnx/adapting.h"

namespace graphstep::onnxops {
namespace {

Tensor flat(const Tensor& data) {
    return data.reshaped({data.size()});
}

Values gatherOp(const OpCall& op) {
    return {gather(op.input(0), op.input(1), {.axis = intAttribute(op, "axis", 0)})};
}

Values gatherElementsOp(const OpCall& op) {
    return {gatherElements(op.input(0), op.input(1), intAttribute(op, "axis", 0))};
}

Values gatherNdOp(const OpCall& op) {
    return {gatherNd(op.input(0), op.input(1), intAttribute(op, "batch_dims", 0))};
}

/// `scatterInto` takes data, updates and a mode. A mean counts the element that was there too.
Values scattered(const OpCall& op,
                 const std::function<Tensor(const Tensor&, const Tensor&, ScatterMode)>& scatterInto) {
    const Tensor& data = op.input(0);
    const Tensor& updates = op.input(2);
    const auto mode = op.choice<std::optional<ScatterMode>>("reduction", {{"none", ScatterMode::Replace},
                                                                          {"add", ScatterMode::Add},
                                                                          {"mul", ScatterMode::Multiply},
                                                                          {"max", ScatterMode::Max},
                                                                          {"min", ScatterMode::Min},
                                                                          {"mean", std::nullopt}});
    if (mode) {
        return {scatterInto(data, updates, *mode)};
    }
    requireSameType(data, updates);
    const DType wide = isFloat(data.dtype()) ? DType::F64 : computeType(data.dtype());
    const Tensor sums = scatterInto(convert(data, wide), convert(updates, wide), ScatterMode::Add);
    const Tensor counts =
        scatterInto(Tensor::filled(wide, data.shape(), 1), Tensor::filled(wide, updates.shape(), 1), ScatterMode::Add);
    return {convert(binary(isFloat(wide) ? Binary::Divide : Binary::FloorDivide, sums, counts), data.dtype())};
}

Values scatterElementsOp(const OpCall& op) {
    return scattered(op, [&](const Tensor& data, const Tensor& updates, ScatterMode mode) {
        return scatterElements(data, op.input(1), updates, intAttribute(op, "axis", 0), mode);
    });
}

Values scatterNdOp(const OpCall& op) {
    return scattered(op, [&](const Tensor& data, const Tensor& updates, ScatterMode mode) {
        return scatterNd(data, op.input(1), updates, mode);
    });
}

Values tensorScatterOp(const OpCall& op) {
    const Tensor& cache = op.input(0);
    const Tensor& update = op.input(1);
    const std::int64_t axis = normalizeAxis(intAttribute(op, "axis", -2), cache.rank());
    requireInRange(axis, 1, cache.rank() - 1, "the sequence axis");
    const bool circular = op.choice<bool>("mode", {{"linear", false}, {"circular", true}});
    Shape shape = cache.shape();
    shape[axis] = requireInRange(update.dim(axis), 0, cache.dim(axis), "the length of the update");
    requireShape(update, shape, "the update");
    if (update.size() == 0) {
        return {cache};
    }
    const Shape starts = op.hasInput(2) ? op.integers(2) : Shape(cache.dim(0));
    requireLength(starts.size(), cache.dim(0), "write_indices");
    Shape positions;
    for (const std::int64_t start : starts) {
        requireInRange(start, 0, circular ? largestParameter : cache.dim(axis) - shape[axis], "a write index");
        for (std::int64_t i = 0; i < shape[axis]; ++i) {
            positions.push_back((start + i) % cache.dim(axis));
        }
    }
    Shape view(cache.rank(), 1);
    view[0] = shape[0];
    view[axis] = shape[axis];
    return {scatterElements(cache, broadcastTo(Tensor::of(view, positions), shape), update, axis)};
}

Values oneHotOp(const OpCall& op) {
    const Tensor values = flat(op.input(2));
    requireShape(values, {2}, "the off and on values");
    const OneHotOptions options{.depth = op.scalarInput<std::int64_t>(1),
                                .axis = intAttribute(op, "axis", -1),
                                .negativeFromEnd = op.version() >= 11};
    return {oneHot(convert(op.input(0), DType::I64), sliceAt(values, 0, 0), sliceAt(values, 0, 1), options)};
}

Values nonZeroOp(const OpCall& op) {
    return {nonZero(op.input(0))};
}

Values compressOp(const OpCall& op) {
    return {
        compress(op.hasAttribute("axis") ? op.input(0) : flat(op.input(0)), op.input(1), intAttribute(op, "axis", 0))};
}

Values topKOp(const OpCall& op) {
    const Ranked best =
        topK(op.input(0), {.count = op.version() < 10 ? intAttribute(op, "k") : op.scalarInput<std::int64_t>(1),
                           .axis = intAttribute(op, "axis", -1),
                           .largest = flagAttribute(op, "largest", true)});
    return {best.values, best.indices};
}

Values uniqueOp(const OpCall& op) {
    const Distinct found = distinctSlices(op.hasAttribute("axis") ? op.input(0) : flat(op.input(0)),
                                          intAttribute(op, "axis", 0), flagAttribute(op, "sorted", true));
    return {found.values, found.firstIndices, found.inverse, found.counts};
}

constexpr OpEntry table[] = {
    {.name = "Compress", .since = 9, .run = compressOp, .reads = {2, "axis"}},
    {.name = "Gather", .run = gatherOp, .reads = {2, "axis"}},
    {.name = "GatherElements", .since = 11, .run = gatherElementsOp, .reads = {2, "axis"}},
    {.name = "GatherND", .since = 11, .run = gatherNdOp, .reads = {2, "batch_dims"}},
    {.name = "NonZero", .since = 9, .run = nonZeroOp},
    {.name = "OneHot", .since = 9, .run = oneHotOp, .reads = {3, "axis"}},
    {.name = "Scatter", .since = 9, .run = scatterElementsOp, .reads = {3, "axis"}},
    {.name = "ScatterElements", .since = 11, .run = scatterElementsOp, .reads = {3, "axis reduction"}},
    {.name = "ScatterND", .since = 11, .run = scatterNdOp, .reads = {3, "reduction"}},
    {.name = "TensorScatter", .since = 24, .run = tensorScatterOp, .reads = {3, "axis mode"}},
    {.name = "TopK", .run = topKOp, .reads = {1, "axis k"}},
    {.name = "TopK", .since = 10, .run = topKOp, .reads = {2, "axis largest", "sorted"}},
    {.name = "Unique", .since = 11, .run = uniqueOp, .reads = {1, "axis sorted"}},
};

}  // namespace

OpFamily indexingOps() {
    return table;
}

}  // namespace graphstep::onnxops

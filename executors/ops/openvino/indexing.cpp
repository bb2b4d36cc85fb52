#include "executors/kernels/indexing.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/sorting.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

/// From Gather-8 on, a stray index gives zeros.
Values gathered(const OpCall& op) {
    const Tensor& indices = op.input(1);
    const auto batchDims = op.attribute<std::int64_t>("batch_dims", 0);
    return {gather(op.input(0), indices,
                   {.axis = op.scalarInput<std::int64_t>(2),
                    .batchDims = batchDims < 0 ? batchDims + indices.rank() : batchDims,
                    .outOfRange = op.version() >= 8 ? OutOfRange::Zero : OutOfRange::Fail})};
}

Values gatheredElements(const OpCall& op) {
    return {gatherElements(op.input(0), op.input(1), op.attribute<std::int64_t>("axis"))};
}

/// Before GatherND-8 the batch axes are flattened into one.
Values gatheredNd(const OpCall& op) {
    const auto batchDims = op.attribute<std::int64_t>("batch_dims", 0);
    const Tensor result = gatherNd(op.input(0), op.input(1), batchDims);
    Shape shape = result.shape();
    if (op.version() < 8 && batchDims > 1) {
        shape[batchDims - 1] = elementCount(std::span(shape).first(batchDims));
        shape.erase(shape.begin(), shape.begin() + batchDims - 1);
    }
    return {result.reshaped(shape)};
}

ScatterMode scatterMode(const OpCall& op) {
    using enum ScatterMode;
    return op.choice<ScatterMode>("reduction", {{"none", Replace},
                                                {"copy", Replace},
                                                {"sum", Add},
                                                {"sub", Subtract},
                                                {"prod", Multiply},
                                                {"max", Max},
                                                {"min", Min}});
}

Values scattered(const OpCall& op) {
    return {scatter(op.input(0), op.input(1), op.input(2), op.scalarInput<std::int64_t>(3))};
}

Values scatteredNd(const OpCall& op) {
    return {scatterNd(op.input(0), op.input(1), op.input(2), scatterMode(op))};
}

/// Without use_init_val, an element that gets any update takes no part in the reduction itself.
Values scatteredElements(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Tensor& updates = op.input(2);
    const auto reduced = [&](const Tensor& start, const Tensor& values, ScatterMode mode) {
        const auto axis = op.scalarInput<std::int64_t>(3);
        Tensor target = start;
        if (!op.attribute<bool>("use_init_val", true)) {
            const bool isExtreme = mode == ScatterMode::Max || mode == ScatterMode::Min;
            const Tensor neutral =
                Tensor::filled(values.dtype(), values.shape(), mode == ScatterMode::Multiply ? 1 : 0);
            target = scatterElements(start, op.input(1), isExtreme ? values : neutral, axis);
        }
        return scatterElements(target, op.input(1), values, axis, mode);
    };
    if (op.attribute<std::string>("reduction", "") != "mean") {
        return {reduced(data, updates, scatterMode(op))};
    }
    const Tensor sums = reduced(widen(data), widen(updates), ScatterMode::Add);
    const Tensor counts = reduced(Tensor::filled(sums.dtype(), data.shape(), 1),
                                  Tensor::filled(sums.dtype(), updates.shape(), 1), ScatterMode::Add);
    return {convert(binary(isFloat(data.dtype()) ? Binary::Divide : Binary::FloorDivide, sums, counts), data.dtype())};
}

Values oneHotEncoded(const OpCall& op) {
    const bool fromEnd = op.choice<bool>("negative_indices_mode", {{"ignore_negative", false}, {"normalize", true}});
    return {oneHot(op.input(0), op.input(3), op.input(2),
                   {op.scalarInput<std::int64_t>(1), op.attribute<std::int64_t>("axis"), fromEnd})};
}

Values nonZeroPositions(const OpCall& op) {
    return {convert(nonZero(op.input(0)), typeAttribute(op, "output_type", "i64"))};
}

Values best(const OpCall& op) {
    const auto axis = op.attribute<std::int64_t>("axis");
    const Ranked ranked = topK(
        op.input(0), {.count = std::min(op.scalarInput<std::int64_t>(1), op.input(0).dim(axis)),
                      .axis = axis,
                      .largest = op.choice<bool>("mode", {{"max", true}, {"min", false}}),
                      .orderByIndex = op.choice<bool>("sort", {{"value", false}, {"none", false}, {"index", true}})});
    return {ranked.values, convert(ranked.indices, typeAttribute(op, "index_element_type", "i32"))};
}

Values unique(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Distinct distinct = distinctSlices(op.hasInput(1) ? data : data.reshaped({data.size()}),
                                             op.scalarInput<std::int64_t>(1, 0), op.attribute<bool>("sorted", true));
    const DType indexType = typeAttribute(op, "index_element_type", "i64");
    return {distinct.values, convert(distinct.firstIndices, indexType), convert(distinct.inverse, indexType),
            convert(distinct.counts, typeAttribute(op, "count_element_type", "i64"))};
}

constexpr OpEntry table[] = {
    {.name = "Gather", .run = gathered, .reads = {3, "batch_dims"}},
    {.name = "GatherElements", .since = 6, .run = gatheredElements, .reads = {2, "axis"}},
    {.name = "GatherND", .since = 5, .run = gatheredNd, .reads = {2, "batch_dims"}},
    {.name = "ScatterUpdate", .since = 3, .run = scattered, .reads = {4}},
    {.name = "ScatterNDUpdate", .since = 3, .run = scatteredNd, .reads = {3, "reduction"}},
    {.name = "ScatterElementsUpdate", .since = 3, .run = scatteredElements, .reads = {4, "reduction use_init_val"}},
    {.name = "OneHot", .run = oneHotEncoded, .reads = {4, "axis negative_indices_mode"}},
    {.name = "NonZero", .since = 3, .run = nonZeroPositions, .reads = {1, "output_type"}},
    {.name = "TopK", .run = best, .reads = {2, "axis index_element_type mode sort", "stable"}},
    {.name = "Unique", .since = 10, .run = unique, .reads = {2, "count_element_type index_element_type sorted"}},
};

}  // namespace

OpFamily indexingOps() {
    return table;
}

}  // namespace graphstep::openvinoops

// Operators that read or write at positions which a tensor gives.
#include "executors/kernels/indexing.h"

#include <algorithm>
#include <limits>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

Tensor flat(const Tensor& tensor) {
    return tensor.reshaped({tensor.size()});
}

/// For the operators that, unlike our kernels, do not count from the end.
Tensor unsignedIndices(const Call& call, std::string_view name = "index") {
    Tensor indices = call.tensor(name);
    requireInteger(indices, name);
    if (indices.size() > 0) {
        requireInRange(toScalar<std::int64_t>(reduce(Reduction::Min, flat(indices), {0}, false)), 0, INT64_MAX,
                       "an index");
    }
    return indices;
}

/// x[i, :, j], with None for each colon and a mask standing for the positions of its true elements.
Tensor indexed(const Tensor& x, const std::vector<std::optional<Tensor>>& written) {
    Shape axes;
    std::vector<Tensor> indices;
    std::int64_t axis = 0;
    for (const std::optional<Tensor>& index : written) {
        if (!index) {
            ++axis;
        } else if (index->dtype() != DType::Bool && index->dtype() != DType::U8) {
            requireInteger(*index, "an index");
            indices.push_back(convert(*index, DType::I64));
            axes.push_back(axis++);
        } else {
            requireInRange(axis + index->rank(), axis + 1, x.rank(), "the number of indexed axes");
            requireShape(*index, subShape(x.shape(), axis, axis + index->rank()), "the mask");
            const Tensor positions = nonZero(*index);
            for (std::int64_t i = 0; i < index->rank(); ++i) {
                indices.push_back(sliceAt(positions, 0, i));
                axes.push_back(axis++);
            }
        }
    }
    requireInRange(axis, 0, x.rank(), "the number of indexed axes");
    if (axes.size() <= 1) {
        return axes.empty() ? x : gather(x, indices[0], {.axis = axes[0]});
    }
    Shape shape;
    for (const Tensor& index : indices) {
        shape = broadcastShapes(shape, index.shape());
    }
    for (Tensor& index : indices) {
        index = broadcastTo(index, shape);
    }
    Shape order = axisRange(0, x.rank());
    std::ranges::stable_partition(order, [&](std::int64_t each) { return std::ranges::count(axes, each) > 0; });
    Tensor picked = gatherNd(transpose(x, order), stack(indices, -1));
    if (axes.back() - axes.front() >= std::ssize(axes)) {
        return picked;  // Indices that stand apart put their axes first.
    }
    order = axisRange(0, picked.rank());
    std::rotate(order.begin(), order.begin() + std::ssize(shape), order.begin() + std::ssize(shape) + axes.front());
    return transpose(picked, order);
}

Values index(const Call& call) {
    return {indexed(call.self(), call.optionalTensors("indices"))};
}

Values indexPut(const Call& call) {
    const Tensor x = call.self();
    const Tensor places = indexed(positionsIn(x.shape()), call.optionalTensors("indices"));
    Tensor values = convert(call.tensor("values"), x.dtype());
    while (values.rank() > places.rank() && values.dim(0) == 1) {
        values = values.reshaped(subShape(values.shape(), 1));
    }
    const ScatterMode mode = call.flag("accumulate") ? ScatterMode::Add : ScatterMode::Replace;
    return {scatter(flat(x), flat(places), flat(broadcastTo(values, places.shape())), 0, mode).reshaped(x.shape())};
}

Values embedding(const Call& call) {
    return {gather(call.tensor("weight"), unsignedIndices(call, "indices"), {})};
}

Values indexSelect(const Call& call) {
    const Tensor picked = gather(withAnAxis(call.self()), flat(unsignedIndices(call)), {.axis = call.axis("dim")});
    return {call.self().rank() == 0 ? picked.reshaped({}) : picked};
}

Values gatherAlong(const Call& call) {
    const Tensor indices = unsignedIndices(call);
    if (indices.size() == 0) {
        return {Tensor::zeros(call.self().dtype(), indices.shape())};
    }
    return {gatherElements(withAnAxis(call.self()), withAnAxis(indices), call.axis("dim")).reshaped(indices.shape())};
}

Values takeAlong(const Call& call) {
    const Tensor x = call.self();
    const Tensor indices = call.tensor("indices");
    if (!call.has("dim")) {
        return {gather(flat(x), flat(indices), {})};
    }
    const std::int64_t axis = call.axis("dim");
    const auto with = [&](Shape shape, std::int64_t extent) {
        shape[normalizeAxis(axis, std::ssize(shape))] = extent;
        return shape;
    };
    const Shape shape = broadcastShapes(with(x.shape(), 1), with(indices.shape(), 1));
    return {gatherElements(broadcastTo(x, with(shape, x.dim(axis))),
                           broadcastTo(indices, with(shape, indices.dim(axis))), axis)};
}

/// Along the axis "dim", at each of the positions "index".
Values writeSlices(const Call& call, const Tensor& positions, const Tensor& updates, ScatterMode mode) {
    const Tensor x = withAnAxis(call.self());
    const std::int64_t axis = call.axis("dim");
    Shape shape = x.shape();
    shape[axis] = positions.size();
    return {scatter(x, flat(positions), broadcastTo(convert(updates, x.dtype()), shape), axis, mode)
                .reshaped(call.self().shape())};
}

Values indexAdd(const Call& call) {
    const Tensor source = call.tensor("source");
    const Tensor term = call.has("alpha") ? multiply(source, convert(call.tensor("alpha"), source.dtype())) : source;
    return writeSlices(call, unsignedIndices(call), term, ScatterMode::Add);
}

Values indexCopy(const Call& call) {
    return writeSlices(call, unsignedIndices(call), call.tensor("source"), ScatterMode::Replace);
}

Values indexFill(const Call& call) {
    return writeSlices(call, call.tensor("index"), call.tensor("value"), ScatterMode::Replace);
}

/// `source` is one number, or may be larger than the indices.
Tensor scattered(const Call& call, const Tensor& target, const Tensor& source, ScatterMode mode) {
    const Tensor indices = withAnAxis(unsignedIndices(call));
    if (indices.size() == 0) {
        return target;
    }
    std::vector<SliceRange> ranges;
    for (std::int64_t axis = 0; axis < source.rank(); ++axis) {
        ranges.push_back({axis, 0, indices.dim(axis)});
    }
    const Tensor updates = broadcastTo(convert(slice(source, ranges), target.dtype()), indices.shape());
    return scatterElements(withAnAxis(target), indices, updates, call.axis("dim"), mode).reshaped(target.shape());
}

Values scatterAlong(const Call& call) {
    const auto mode = call.op().choice<ScatterMode>(
        "reduce", {{"none", ScatterMode::Replace}, {"add", ScatterMode::Add}, {"multiply", ScatterMode::Multiply}});
    return {scattered(call, call.self(), call.tensor(call.has("src") ? "src" : "value"), mode)};
}

Values scatterReduce(const Call& call) {
    const auto mode = call.op().choice<ScatterMode>("reduce", {{"sum", ScatterMode::Add},
                                                               {"mean", ScatterMode::Add},
                                                               {"prod", ScatterMode::Multiply},
                                                               {"amax", ScatterMode::Max},
                                                               {"amin", ScatterMode::Min}});
    const bool includesSelf = call.flag("include_self", true);
    const Tensor source = call.tensor("src");
    Tensor result = call.self();
    if (!includesSelf) {
        // Any one of the updates is neutral for an extreme.
        const bool isExtreme = mode == ScatterMode::Max || mode == ScatterMode::Min;
        const Tensor neutral = isExtreme ? source : Tensor::scalar(mode == ScatterMode::Multiply);
        result = scattered(call, result, neutral, ScatterMode::Replace);
    }
    result = scattered(call, result, source, mode);
    if (call.op().attribute<std::string>("reduce", "") != "mean") {
        return {result};
    }
    const Tensor one = scalarLike(result, 1);
    const Tensor counts =
        scattered(call, Tensor::filled(result.dtype(), result.shape(), includesSelf ? 1 : 0), one, ScatterMode::Add);
    return {binary(isFloat(result.dtype()) ? Binary::Divide : Binary::FloorDivide, result,
                   binary(Binary::Max, counts, one))};
}

Shape shapeUnderMask(const Call& call) {
    return broadcastShapes(call.self().shape(), call.tensor("mask").shape());
}

Values maskedSelect(const Call& call) {
    const Shape shape = shapeUnderMask(call);
    return {compress(flat(broadcastTo(call.self(), shape)), flat(broadcastTo(call.tensor("mask"), shape)), 0)};
}

Values maskedScatter(const Call& call) {
    const Shape shape = shapeUnderMask(call);
    const Tensor places = flat(nonZero(flat(broadcastTo(call.tensor("mask"), shape))));
    const Tensor updates = slice(flat(call.tensor("source")), {{0, 0, places.size()}});
    return {scatter(flat(broadcastTo(call.self(), shape)), places, updates, 0).reshaped(shape)};
}

Values nonZeroRows(const Call& call) {
    const Tensor rows = transpose(nonZero(withAnAxis(call.self())), {1, 0});
    return {slice(rows, {{1, 0, call.self().rank()}})};
}

Values nonZeroByAxis(const Call& call) {
    const Tensor positions = nonZero(withAnAxis(call.self()));
    Values axes;
    for (std::int64_t axis = 0; axis < positions.dim(0); ++axis) {
        axes.emplace_back(sliceAt(positions, 0, axis));
    }
    return axes;
}

Values oneHotRows(const Call& call) {
    const Tensor classes = unsignedIndices(call, "self");
    const std::int64_t highest =
        classes.size() > 0 ? toScalar<std::int64_t>(reduce(Reduction::Max, flat(classes), {0}, false)) : -1;
    const std::int64_t depth =
        call.integer("num_classes", -1) < 0 ? checkedAdd(highest, 1) : call.integer("num_classes");
    requireInRange(highest, -1, depth - 1, "a class");
    return {oneHot(classes, Tensor::scalar(std::int64_t{0}), Tensor::scalar(std::int64_t{1}), {.depth = depth})};
}

// clang-format off
constexpr Overloads table[] = {
    {"index.Tensor _unsafe_index.Tensor", "indices", index},
    {"index_put[_]", "indices values accumulate", indexPut},
    // The last three matter only to gradients.
    {"embedding", "weight indices padding_idx scale_grad_by_freq sparse", embedding},
    {"index_select", "dim index", indexSelect},
    {"gather", "dim index sparse_grad", gatherAlong},
    {"take", "index", [](const Call& call) -> Values { return {gather(flat(call.self()), call.tensor("index"), {})}; }},
    {"take_along_dim", "indices dim", takeAlong},
    {"index_add[_]", "dim index source alpha", indexAdd},
    {"index_copy[_]", "dim index source", indexCopy},
    {"index_fill[_].int_Scalar index_fill[_].int_Tensor", "dim index value", indexFill},
    {"scatter[_].src scatter[_].value scatter[_].reduce scatter[_].value_reduce", "dim index src value reduce", scatterAlong},
    {"scatter_add[_] scatter_reduce[_].two", "dim index src reduce include_self", scatterReduce},
    {"masked_select", "mask", maskedSelect},
    {"masked_scatter[_]", "mask source", maskedScatter},
    {"nonzero argwhere", "", nonZeroRows},
    {"nonzero_numpy", "", nonZeroByAxis},
    {"where", "condition", [](const Call& call) { return nonZeroByAxis(call.on(call.tensor("condition"))); }},
    {"one_hot", "num_classes", oneHotRows},
};
// clang-format on

}  // namespace

OverloadTable indexingOps() {
    return table;
}

}  // namespace graphstep::pytorchops

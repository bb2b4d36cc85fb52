// Reductions, running totals, sorting and searching.
#include <algorithm>
#include <cmath>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/searching.h"
#include "executors/kernels/sorting.h"
#include "executors/kernels/support.h"
#include "executors/ops/pytorch/overloads.h"

namespace graphstep::pytorchops {
namespace {

using namespace kernels;

/// None and an empty list both mean all.
Shape reducedAxes(const Call& call) {
    const Shape given = call.integers("dim");
    const std::int64_t rank = call.self().rank();
    return given.empty() || rank == 0 ? axisRange(0, rank) : normalizeAxes(given, rank);
}

Tensor reduced(const Call& call, Reduction reduction, const Tensor& x) {
    return reduce(reduction, x, reducedAxes(call), call.flag("keepdim"));
}

/// Sums and products of integers have 64 bits unless the call says otherwise.
Tensor summand(const Call& call) {
    return convert(call.self(), call.dtype("dtype", isFloat(call.self().dtype()) ? call.self().dtype() : DType::I64));
}

template <Reduction Kind>
Values accumulate(const Call& call) {
    return {reduced(call, Kind, summand(call))};
}

template <Reduction Kind>
Values extremeValue(const Call& call) {
    return {reduced(call, Kind, call.self())};
}

Values bothExtremes(const Call& call) {
    return {reduced(call, Reduction::Min, call.self()), reduced(call, Reduction::Max, call.self())};
}

template <Reduction Kind>
Values truth(const Call& call) {
    const Tensor flags = convert(call.self(), DType::Bool);
    const bool reducesNothing = call.has("dim") && call.integers("dim").empty();
    return {convert(reducesNothing ? flags : reduced(call, Kind, flags),
                    call.self().dtype() == DType::U8 ? DType::U8 : DType::Bool)};
}

Values sumOfNumbers(const Call& call) {
    const Tensor x = call.self();
    return accumulate<Reduction::Sum>(call.on(select(compare(Comparison::Equal, x, x), x, scalarLike(x, 0))));
}

Values countNonZero(const Call& call) {
    return {reduced(call, Reduction::Sum, convert(convert(call.self(), DType::Bool), DType::I64))};
}

Values logSumExp(const Call& call) {
    return {reduced(call, Reduction::LogSumExp, convert(call.self(), call.floatFor(call.self().dtype())))};
}

/// The variance or its root, and then the mean.
template <bool TakesRoot>
Values spread(const Call& call) {
    const Tensor x = convert(call.self(), DType::F64);
    const Shape axes = reducedAxes(call);
    double count = 1;
    for (const std::int64_t axis : axes) {
        count *= double(x.dim(axis));
    }
    const double freedom = std::max(count - call.real("correction", call.flag("unbiased", true) ? 1 : 0), 0.0);
    const Tensor mean = reduce(Reduction::Mean, x, axes, true);
    const Tensor variance = divide(reduced(call, Reduction::SumOfSquares, subtract(x, mean)), Tensor::scalar(freedom));
    const DType type = call.self().dtype();
    return {convert(TakesRoot ? unary(Unary::Sqrt, variance) : variance, type),
            convert(mean.reshaped(variance.shape()), type)};
}

Values vectorNorm(const Call& call) {
    const DType type = call.dtype("dtype", call.self().dtype());
    const Tensor x = widen(convert(call.self(), type));
    const double order = call.real(call.has("p") ? "p" : "ord", 2);
    if (order == 2) {
        return {convert(reduced(call, Reduction::L2, x), type)};
    }
    const Tensor sizes = unary(Unary::Abs, x);
    if (std::isinf(order)) {
        return {convert(reduced(call, order > 0 ? Reduction::Max : Reduction::Min, sizes), type)};
    }
    if (order == 0) {
        return {convert(countNonZero(call).front().tensor(), type)};
    }
    const Tensor sum = reduced(call, Reduction::Sum, binary(Binary::Power, sizes, Tensor::scalar(order)));
    return {convert(binary(Binary::Power, sum, Tensor::scalar(1 / order)), type)};
}

template <Extreme Wanted>
Values extremePosition(const Call& call) {
    const Tensor x = call.self();
    const bool keepsAxes = call.flag("keepdim");
    if (call.has("dim") && x.rank() > 0) {
        return {argExtreme(Wanted, x, {.axis = call.axis("dim"), .keepDims = keepsAxes})};
    }
    return {argExtreme(Wanted, x.reshaped({x.size()}), {}).reshaped(Shape(keepsAxes ? x.rank() : 0, 1))};
}

template <Extreme Wanted>
Values extremeWithPosition(const Call& call) {
    return {reduced(call, Wanted == Extreme::Largest ? Reduction::Max : Reduction::Min, call.self()),
            extremePosition<Wanted>(call).front()};
}

template <Tensor (*Total)(const Tensor&, const CumulativeOptions&)>
Values runningTotal(const Call& call) {
    const Tensor x = withAnAxis(summand(call));
    // PyTorch keeps a running total of float32 in double precision.
    const Tensor wide = x.dtype() == DType::F32 ? convert(x, DType::F64) : x;
    return {convert(Total(wide, {.axis = call.axis("dim")}), x.dtype()).reshaped(call.self().shape())};
}

Values runningLogSumExp(const Call& call) {
    return {cumulativeLogSumExp(withAnAxis(call.self()), call.axis("dim")).reshaped(call.self().shape())};
}

Values differences(const Call& call) {
    const std::int64_t axis = call.axis("dim", -1);
    const std::int64_t order = call.integer("n", 1);
    if (order == 0) {
        return {call.self()};
    }
    std::vector<Tensor> parts = call.tensors("prepend");
    parts.push_back(call.self());
    std::ranges::copy(call.tensors("append"), std::back_inserter(parts));
    Tensor x = concat(inOneType(parts), axis);
    for (std::int64_t i = 0; i < order && x.dim(axis) > 0; ++i) {
        x = binary(x.dtype() == DType::Bool ? Binary::Xor : Binary::Subtract, slice(x, {{axis, 1, INT64_MAX}}),
                   slice(x, {{axis, 0, -1}}));
    }
    return {x};
}

Values best(const Call& call, std::int64_t count, bool largest) {
    const Ranked ranked =
        topK(withAnAxis(call.self()), {.count = count, .axis = call.axis("dim", -1), .largest = largest});
    const Shape shape = call.self().rank() == 0 ? Shape() : ranked.values.shape();
    return {ranked.values.reshaped(shape), ranked.indices.reshaped(shape)};
}

Values sort(const Call& call) {
    return best(call, withAnAxis(call.self()).dim(call.axis("dim", -1)), call.flag("descending"));
}

Values insertionPositions(const Call& call) {
    const std::string_view sequence = call.has("boundaries") ? "boundaries" : "sorted_sequence";
    const DType type = call.commonType({"self", sequence});
    Tensor sorted = convert(call.tensor(sequence), type);
    sorted = call.has("sorter") ? gatherElements(sorted, call.tensor("sorter"), -1) : sorted;
    const bool isAfter = call.op().choice<bool>("side", {{"left", false}, {"right", true}}) || call.flag("right");
    const Tensor positions = insertionPoints(sorted, withAnAxis(convert(call.self(), type)),
                                             isAfter ? AmongEquals::After : AmongEquals::Before);
    return {convert(positions.reshaped(call.self().shape()), call.flag("out_int32") ? DType::I32 : DType::I64)};
}

Values isMember(const Call& call) {
    const std::vector<Tensor> both = inOneType({call.tensor("elements"), call.tensor("test_elements")});
    const Tensor positions = Tensor::of(both[0].shape(), positionsAmong(both[0], both[1].reshaped({both[1].size()})));
    const Tensor isFound = binary(Binary::And, compare(Comparison::GreaterOrEqual, positions, scalarLike(positions, 0)),
                                  compare(Comparison::Equal, both[0], both[0]));
    return {call.flag("invert") ? unary(Unary::Not, isFound) : isFound};
}

Values histogram(const Call& call) {
    const Tensor x = convert(call.self().reshaped({call.self().size()}), realType(call.self().dtype()));
    const std::int64_t bins = requireInRange(call.integer("bins", 100), 1, largestParameter, "bins");
    double lowest = call.real("min", 0);
    double highest = call.real("max", 0);
    if (lowest == highest && x.size() > 0) {
        lowest = toScalar<double>(reduce(Reduction::Min, x, {0}, false));
        highest = toScalar<double>(reduce(Reduction::Max, x, {0}, false));
    }
    const double margin = lowest == highest ? 1 : 0;
    const Tensor first = scalarLike(x, lowest - margin);
    const Tensor last = scalarLike(x, highest + margin);
    const Tensor isInside =
        binary(Binary::And, compare(Comparison::GreaterOrEqual, x, first), compare(Comparison::LessOrEqual, x, last));
    const Tensor places =
        divide(scaled(subtract(compress(x, isInside, 0), first), double(bins)), subtract(last, first));
    const Tensor chosen = clamp(convert(places, DType::I64), 0.0, double(bins - 1));
    const Tensor counts = scatter(Tensor::zeros(DType::I64, {bins}), chosen,
                                  Tensor::filled(DType::I64, chosen.shape(), 1), 0, ScatterMode::Add);
    return {convert(counts, call.self().dtype())};
}

// clang-format off
constexpr Overloads table[] = {
    {"sum sum.dim_IntList", "dim keepdim dtype", accumulate<Reduction::Sum>},
    {"mean mean.dim", "dim keepdim dtype", accumulate<Reduction::Mean>},
    {"prod prod.dim_int", "dim keepdim dtype", accumulate<Reduction::Product>},
    {"nansum", "dim keepdim dtype", sumOfNumbers},
    {"max amax", "dim keepdim", extremeValue<Reduction::Max>},
    {"min amin", "dim keepdim", extremeValue<Reduction::Min>},
    {"aminmax", "dim keepdim", bothExtremes},
    {"max.dim", "dim keepdim", extremeWithPosition<Extreme::Largest>},
    {"min.dim", "dim keepdim", extremeWithPosition<Extreme::Smallest>},
    {"argmax", "dim keepdim", extremePosition<Extreme::Largest>},
    {"argmin", "dim keepdim", extremePosition<Extreme::Smallest>},
    {"all all.dim all.dims", "dim keepdim", truth<Reduction::Min>},
    {"any any.dim any.dims", "dim keepdim", truth<Reduction::Max>},
    {"count_nonzero count_nonzero.dim_IntList", "dim", countNonZero},
    {"logsumexp", "dim keepdim", logSumExp},
    {"var var.dim var.correction var_mean var_mean.dim var_mean.correction", "dim keepdim unbiased correction", spread<false>},
    {"std std.dim std.correction std_mean std_mean.dim std_mean.correction", "dim keepdim unbiased correction", spread<true>},
    {"linalg_vector_norm norm.Scalar norm.ScalarOpt_dim", "ord p dim keepdim dtype", vectorNorm},
    {"cumsum[_]", "dim dtype", runningTotal<cumulativeSum>},
    {"cumprod[_]", "dim dtype", runningTotal<cumulativeProduct>},
    {"logcumsumexp", "dim", runningLogSumExp},
    {"diff", "n dim prepend append", differences},
    // Equal elements always keep their order, and the results are always sorted.
    {"topk", "k dim largest sorted", [](const Call& call) { return best(call, call.integer("k"), call.flag("largest", true)); }},
    {"sort sort.stable", "dim descending stable", sort},
    {"argsort argsort.stable", "dim descending stable", [](const Call& call) -> Values { return {sort(call).back()}; }},
    {"searchsorted.Tensor bucketize.Tensor", "sorted_sequence boundaries out_int32 right side sorter", insertionPositions},
    {"isin.Tensor_Tensor", "elements test_elements assume_unique invert", isMember},
    {"histc", "bins min max", histogram},
};
// clang-format on

}  // namespace

OverloadTable reductionOps() {
    return table;
}

}  // namespace graphstep::pytorchops

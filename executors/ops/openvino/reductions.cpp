#include <algorithm>

#include "executors/kernels/elementwise.h"
#include "executors/kernels/normalization.h"
#include "executors/kernels/pooling.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

/// An axis may be named twice.
Shape axesOf(const OpCall& op, std::size_t input) {
    Shape axes;
    for (const std::int64_t given : op.integers(input)) {
        if (const std::int64_t axis = normalizeAxis(given, op.input(0).rank()); std::ranges::count(axes, axis) == 0) {
            axes.push_back(axis);
        }
    }
    return axes;
}

template <Reduction Kind>
Values reduced(const OpCall& op) {
    return {reduce(Kind, op.input(0), axesOf(op, 1), op.attribute<bool>("keep_dims", false))};
}

Values cumSum(const OpCall& op) {
    return {cumulativeSum(op.input(0), {op.scalarInput<std::int64_t>(1, 0), op.attribute<bool>("exclusive", false),
                                        op.attribute<bool>("reverse", false)})};
}

template <Tensor (*Function)(const Tensor&, std::int64_t)>
Values alongOneAxis(const OpCall& op) {
    return {Function(op.input(0), op.attribute<std::int64_t>("axis", 1))};
}

Values meanVariance(const OpCall& op, const Shape& axes, EpsilonPlace place) {
    const Tensor& data = op.input(0);
    if (!op.attribute<bool>("normalize_variance")) {
        return {convert(subtract(widen(data), reduce(Reduction::Mean, widen(data), axes, true)), data.dtype())};
    }
    return {normalize(data, {.axes = axes, .epsilon = op.attribute<double>("eps"), .epsilonPlace = place}).result};
}

Values mvn1(const OpCall& op) {
    const auto axes = op.attribute<Integers>("reduction_axes", {});
    return meanVariance(
        op, axes.empty() ? axisRange(op.attribute<bool>("across_channels", false) ? 1 : 2, op.input(0).rank()) : axes,
        EpsilonPlace::InsideRoot);
}

Values mvn6(const OpCall& op) {
    return meanVariance(op, axesOf(op, 1),
                        op.choice<EpsilonPlace>("eps_mode", {{"inside_sqrt", EpsilonPlace::InsideRoot},
                                                             {"outside_sqrt", EpsilonPlace::OutsideRoot}}));
}

Values overLength(const Tensor& data, const Shape& axes, Binary guard, double epsilon) {
    const Tensor x = widen(data);
    const Tensor squares = binary(guard, reduce(Reduction::SumOfSquares, x, axes, true), scalarLike(x, epsilon));
    return {convert(divide(x, unary(Unary::Sqrt, squares)), data.dtype())};
}

Values normalizeL2(const OpCall& op) {
    const Tensor& data = op.input(0);
    if (op.input(1).size() == 0) {
        return {convert(compare(Comparison::NotEqual, data, scalarLike(data, 0)), data.dtype())};
    }
    return overLength(data, axesOf(op, 1), op.choice<Binary>("eps_mode", {{"add", Binary::Add}, {"max", Binary::Max}}),
                      op.attribute<double>("eps"));
}

Values globalResponse(const OpCall& op) {
    return overLength(op.input(0), {1}, Binary::Add, op.attribute<double>("bias"));
}

/// The neighbourhood has `size` elements along each of the axes, or one fewer if that is even.
Values localResponse(const OpCall& op) {
    const Tensor x = widen(op.input(0));
    const std::int64_t size = requireInRange(op.attribute<std::int64_t>("size"), 1, largestParameter, "the size");
    const std::int64_t reach = (size - 1) / 2;
    auto alpha = op.attribute<double>("alpha");
    Tensor sums = multiply(x, x);
    if (x.size() > 0) {
        for (const std::int64_t axis : axesOf(op, 1)) {
            const AxisSplit parts = splitAt(x.shape(), axis);
            sums = sumPool(sums.reshaped({parts.outer, 1, parts.extent, parts.inner}),
                           {.kernel = {2 * reach + 1, 1}, .padsBegin = {reach, 0}, .padsEnd = {reach, 0}});
            alpha /= double(size);
        }
    }
    const Tensor base = unary(Unary::Affine, sums.reshaped(x.shape()), alpha, op.attribute<double>("bias"));
    return {convert(divide(x, binary(Binary::Power, base, scalarLike(base, op.attribute<double>("beta")))),
                    op.input(0).dtype())};
}

Values batchNorm(const OpCall& op) {
    // Before opset 5 the data may come third.
    const bool isDataFirst = op.input(0).rank() > 1;
    const std::size_t scale = isDataFirst ? 1 : 0;
    return {normalizeBatch(op.input(isDataFirst ? 0 : 2),
                           {op.input(scale), op.input(scale + 1), op.input(3), op.input(4)},
                           op.attribute<double>("epsilon"))};
}

Values groupNorm(const OpCall& op) {
    return {normalizeGroups(op.input(0), op.attribute<std::int64_t>("num_groups"), op.input(1), op.input(2),
                            op.attribute<double>("epsilon"))};
}

constexpr Reading overAxes{2, "keep_dims"};

constexpr OpEntry table[] = {
    {.name = "ReduceSum", .run = reduced<Reduction::Sum>, .reads = overAxes},
    {.name = "ReduceMean", .run = reduced<Reduction::Mean>, .reads = overAxes},
    {.name = "ReduceProd", .run = reduced<Reduction::Product>, .reads = overAxes},
    {.name = "ReduceMax", .run = reduced<Reduction::Max>, .reads = overAxes},
    {.name = "ReduceMin", .run = reduced<Reduction::Min>, .reads = overAxes},
    {.name = "ReduceL1", .since = 4, .run = reduced<Reduction::L1>, .reads = overAxes},
    {.name = "ReduceL2", .since = 4, .run = reduced<Reduction::L2>, .reads = overAxes},
    {.name = "ReduceLogicalAnd", .run = reduced<Reduction::Min>, .reads = overAxes},
    {.name = "ReduceLogicalOr", .run = reduced<Reduction::Max>, .reads = overAxes},
    {.name = "CumSum", .since = 3, .run = cumSum, .reads = {2, "exclusive reverse"}},
    {.name = "SoftMax", .run = alongOneAxis<softmax>, .reads = {1, "axis"}},
    {.name = "Softmax", .run = alongOneAxis<softmax>, .reads = {1, "axis"}},
    {.name = "LogSoftmax", .since = 5, .run = alongOneAxis<logSoftmax>, .reads = {1, "axis"}},
    {.name = "MVN", .run = mvn1, .reads = {1, "across_channels eps normalize_variance reduction_axes"}},
    {.name = "MVN", .since = 6, .run = mvn6, .reads = {2, "eps eps_mode normalize_variance"}},
    {.name = "NormalizeL2", .run = normalizeL2, .reads = {2, "eps eps_mode"}},
    {.name = "GRN", .run = globalResponse, .reads = {1, "bias"}},
    {.name = "LRN", .run = localResponse, .reads = {2, "alpha beta bias size"}},
    {.name = "BatchNormInference", .run = batchNorm, .reads = {5, "epsilon"}},
    {.name = "GroupNormalization", .since = 12, .run = groupNorm, .reads = {3, "epsilon num_groups"}},
};

}  // namespace

OpFamily reductionOps() {
    return table;
}

}  // namespace graphstep::openvinoops

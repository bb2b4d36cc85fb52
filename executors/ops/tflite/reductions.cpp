#include <algorithm>
#include <set>

#include "core/base/error.h"
#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/searching.h"
#include "executors/kernels/sorting.h"
#include "executors/kernels/support.h"
#include "executors/ops/tflite/tflite_ops.h"

namespace graphstep::tfliteops {
namespace {

using namespace kernels;

/// An axis may be named twice, and a scalar has none whatever is named.
Shape reducedAxes(const OpCall& op) {
    std::set<std::int64_t> axes;
    for (const std::int64_t axis : op.input(0).rank() > 0 ? op.integers(1) : Shape()) {
        axes.insert(normalizeAxis(axis, op.input(0).rank()));
    }
    return {axes.begin(), axes.end()};
}

template <Reduction Kind>
Values reduceAxes(const OpCall& op) {
    const Tensor& data = Kind == Reduction::Max || Kind == Reduction::Min ? op.input(0) : plainInput(op);
    return {reduce(Kind, data, reducedAxes(op), op.attribute<bool>("keep_dims", false))};
}

template <Reduction Kind, CodedReduction OfCodes>
Values addUp(const OpCall& op) {
    if (!isCoded(op)) {
        return reduceAxes<Kind>(op);
    }
    return {reduceCoded(OfCodes, coded(op), reducedAxes(op), op.attribute<bool>("keep_dims", false), resultCoding(op))};
}

template <Extreme Which>
Values positionOfExtreme(const OpCall& op) {
    const Tensor positions =
        argExtreme(Which, op.input(0), {.axis = op.scalarInput<std::int64_t>(1), .keepDims = false});
    return {convert(positions, resultType(op))};
}

Values runningSum(const OpCall& op) {
    return {cumulativeSum(plainInput(op), {op.scalarInput<std::int64_t>(1), op.attribute<bool>("exclusive", false),
                                           op.attribute<bool>("reverse", false)})};
}

Values largestOfRows(const OpCall& op) {
    const Ranked best = topK(op.input(0), {.count = op.scalarInput<std::int64_t>(1)});
    return {best.values, convert(best.indices, resultType(op, 1))};
}

Values unique(const OpCall& op) {
    requireRank(op.input(0), 1, "the input");
    const Distinct found = distinctSlices(op.input(0), 0, false);
    return {found.values, convert(found.inverse, resultType(op, 1))};
}

Values bucketize(const OpCall& op) {
    const auto boundaries = op.attribute<std::vector<double>>("boundaries");
    if (!std::ranges::is_sorted(boundaries)) {
        fail(ErrorKind::InvalidValue, "the boundaries must ascend");
    }
    const Tensor buckets =
        insertionPoints(Tensor::vector(boundaries), convert(plainInput(op), DType::F64), AmongEquals::After);
    return {convert(buckets, DType::I32)};
}

/// Rows with a negative number belong to no segment.
Values bySegment(const OpCall& op, ScatterMode mode, std::int64_t count) {
    const Tensor& data = plainInput(op);
    requireRankAtLeast(data, op.input(1).rank(), "the input");
    requireShape(op.input(1), subShape(data.shape(), 0, op.input(1).rank()), "the segments");
    const Tensor segments = op.input(1).reshaped({op.input(1).size()});
    const Shape inner = subShape(data.shape(), op.input(1).rank());
    const Tensor counts = compare(Comparison::GreaterOrEqual, segments, scalarLike(segments, 0));
    const DType type = data.dtype();
    const double highest = isFloat(type) ? largestFloat(type) : double(highestInteger(type));
    const double start = mode == ScatterMode::Min   ? highest
                         : mode == ScatterMode::Max ? (isFloat(type) ? -highest : double(lowestInteger(type)))
                                                    : double(mode == ScatterMode::Multiply);
    return {scatter(Tensor::filled(type, joined({count}, inner), start), compress(segments, counts, 0),
                    compress(data.reshaped(joined(segments.shape(), inner)), counts, 0), 0, mode)};
}

template <ScatterMode Mode>
Values unsortedSegments(const OpCall& op) {
    return bySegment(op, Mode, op.scalarInput<std::int64_t>(2));
}

Values sortedSegments(const OpCall& op) {
    const auto segments = toVector<std::int64_t>(indicesInput(op, 1));
    if (!std::ranges::is_sorted(segments)) {
        fail(ErrorKind::InvalidValue, "the segments must ascend");
    }
    return bySegment(op, ScatterMode::Add, segments.empty() ? 0 : checkedAdd(segments.back(), 1));
}

constexpr Reading reducing{2, "keep_dims"};

constexpr OpEntry table[] = {
    row<addUp<Reduction::Sum, CodedReduction::Sum>>("SUM", reducing),
    row<addUp<Reduction::Mean, CodedReduction::Mean>>("MEAN", reducing),
    row<reduceAxes<Reduction::Product>>("REDUCE_PROD", reducing),
    row<reduceAxes<Reduction::Max>>("REDUCE_MAX", reducing),
    row<reduceAxes<Reduction::Min>>("REDUCE_MIN", reducing),
    row<reduceAxes<Reduction::Max>>("REDUCE_ANY", reducing),
    row<reduceAxes<Reduction::Min>>("REDUCE_ALL", reducing),
    row<positionOfExtreme<Extreme::Largest>>("ARG_MAX", {2, "", "output_type"}),
    row<positionOfExtreme<Extreme::Smallest>>("ARG_MIN", {2, "", "output_type"}),
    row<runningSum>("CUMSUM", {2, "exclusive reverse"}),
    row<largestOfRows>("TOPK_V2", {2}),
    row<unique>("UNIQUE", {1, "", "idx_out_type"}),
    row<bucketize>("BUCKETIZE", {1, "boundaries"}),
    row<sortedSegments>("SEGMENT_SUM", {2}),
    row<unsortedSegments<ScatterMode::Add>>("UNSORTED_SEGMENT_SUM", {3}),
    row<unsortedSegments<ScatterMode::Multiply>>("UNSORTED_SEGMENT_PROD", {3}),
    row<unsortedSegments<ScatterMode::Max>>("UNSORTED_SEGMENT_MAX", {3}),
    row<unsortedSegments<ScatterMode::Min>>("UNSORTED_SEGMENT_MIN", {3}),
};

}  // namespace

OpFamily reductionOps() {
    return table;
}

}  // namespace graphstep::tfliteops

#include "executors/kernels/elementwise.h"
#include "executors/kernels/indexing.h"
#include "executors/kernels/movement.h"
#include "executors/kernels/reduce.h"
#include "executors/kernels/searching.h"
#include "executors/kernels/support.h"
#include "executors/ops/openvino/openvino_ops.h"

namespace graphstep::openvinoops {
namespace {

using namespace kernels;

/// The table's rows for the indices, times their weights if that input is there.
Tensor weightedRows(const OpCall& op, std::size_t weightsInput) {
    const Tensor rows = gather(op.input(0), op.input(1), {});
    const Tensor* weights = op.optionalInput(weightsInput);
    return weights == nullptr
               ? rows
               : multiply(rows, weights->reshaped(joined(op.input(1).shape(), Shape(op.input(0).rank() - 1, 1))));
}

bool takesMean(const OpCall& op) {
    return op.choice<bool>("reduction", {{"sum", false}, {"mean", true}});
}

/// How many of `segments` name each segment, shaped to broadcast along the first axis of `like`.
Tensor membersOf(const Tensor& segments, const Tensor& like) {
    const Tensor counts = scatter(Tensor::zeros(DType::I64, {like.dim(0)}), segments,
                                  Tensor::filled(DType::I64, segments.shape(), 1), 0, ScatterMode::Add);
    return alongAxis(counts, 0, like.rank());
}

/// An empty bag gets the default index's row, or zeros.
Values bagged(const OpCall& op, const Tensor& rows, const Tensor& bags, std::int64_t count, std::size_t defaultInput) {
    Tensor sums = scatter(Tensor::zeros(rows.dtype(), joined({count}, subShape(rows.shape(), 1))), bags, rows, 0,
                          ScatterMode::Add);
    const Tensor members = membersOf(bags, sums);
    if (takesMean(op)) {
        sums = divide(sums, convert(binary(Binary::Max, members, scalarLike(members, 1)), sums.dtype()));
    }
    const auto fallback = op.scalarInput<std::int64_t>(defaultInput, -1);
    return {fallback < 0 ? sums : select(convert(members, DType::Bool), sums, sliceAt(op.input(0), 0, fallback))};
}

Values bagsByOffsets(const OpCall& op) {
    const Tensor& offsets = op.input(2);
    const std::int64_t count = op.input(1).size();
    const std::int64_t first =
        offsets.size() > 0 ? requireInRange(elementAs<std::int64_t>(offsets, 0), 0, count, "the first offset") : count;
    const Tensor next = insertionPoints(offsets, Tensor::vector(axisRange(first, count)), AmongEquals::After);
    return bagged(op, slice(weightedRows(op, 4), {{0, first, count}}), subtract(next, scalarLike(next, 1)),
                  offsets.size(), 3);
}

Values bagsBySegments(const OpCall& op) {
    return bagged(op, weightedRows(op, 5), op.input(2), op.scalarInput<std::int64_t>(3), 4);
}

Values packedBags(const OpCall& op) {
    return {reduce(takesMean(op) ? Reduction::Mean : Reduction::Sum, weightedRows(op, 2), {1}, false)};
}

/// Segments beyond the number asked for are dropped.
Values segmentMax(const OpCall& op) {
    const Tensor& data = op.input(0);
    const Tensor& segments = op.input(1);
    const std::int64_t named =
        segments.size() > 0 ? checkedAdd(elementAs<std::int64_t>(segments, segments.size() - 1), 1) : 0;
    const std::int64_t count =
        requireInRange(op.scalarInput<std::int64_t>(2, named), 0, largestParameter, "num_segments");
    const Tensor lowest = isFloat(data.dtype()) ? scalarLike(data, -largestFloat(data.dtype()))
                                                : convert(Tensor::scalar(lowestInteger(data.dtype())), data.dtype());
    const Tensor empty =
        broadcastTo(op.choice<bool>("fill_mode", {{"zero", false}, {"lowest", true}}) ? lowest : scalarLike(data, 0),
                    joined({std::max(named, count)}, subShape(data.shape(), 1)));
    return {slice(scatter(scatter(empty, segments, data, 0), segments, data, 0, ScatterMode::Max), {{0, 0, count}})};
}

Values searchSorted(const OpCall& op) {
    const AmongEquals side = op.attribute<bool>("right_mode", false) ? AmongEquals::After : AmongEquals::Before;
    return {convert(insertionPoints(op.input(0), op.input(1), side), typeAttribute(op, "output_type", "i64"))};
}

Values bucketize(const OpCall& op) {
    const AmongEquals side = op.attribute<bool>("with_right_bound", true) ? AmongEquals::Before : AmongEquals::After;
    return {convert(insertionPoints(op.input(1), op.input(0), side), typeAttribute(op, "output_type", "i64"))};
}

/// Time comes first, and a mask of ones gives each item's length.
Values greedyDecoder(const OpCall& op) {
    const Tensor scores = transpose(op.input(0), {1, 0, 2});
    const Shape lengths = toVector<std::int64_t>(reduce(Reduction::Sum, convert(op.input(1), DType::I64), {0}, false));
    const Decoded decoded =
        decodeBestPath(scores, lengths, scores.dim(2) - 1, op.attribute<bool>("ctc_merge_repeated", true));
    return {convert(decoded.classes, scores.dtype()).reshaped({scores.dim(0), scores.dim(1), 1, 1})};
}

Values greedyDecoderWithLengths(const OpCall& op) {
    const Decoded decoded =
        decodeBestPath(op.input(0), op.integers(1), op.scalarInput<std::int64_t>(2, op.input(0).dim(2) - 1),
                       op.attribute<bool>("merge_repeated", true));
    return {convert(decoded.classes, typeAttribute(op, "classes_index_type", "i32")),
            convert(decoded.lengths, typeAttribute(op, "sequence_length_type", "i32"))};
}

Values gatherTree(const OpCall& op) {
    return {convert(
        traceBeams(op.input(0), op.input(1), toVector<std::int64_t>(op.input(2)), op.scalarInput<std::int64_t>(3)),
        op.input(0).dtype())};
}

constexpr OpEntry table[] = {
    {.name = "EmbeddingBagOffsetsSum", .since = 3, .run = bagsByOffsets, .reads = {5}},
    {.name = "EmbeddingBagOffsets", .since = 15, .run = bagsByOffsets, .reads = {5, "reduction"}},
    {.name = "EmbeddingBagPackedSum", .since = 3, .run = packedBags, .reads = {3}},
    {.name = "EmbeddingBagPacked", .since = 15, .run = packedBags, .reads = {3, "reduction"}},
    {.name = "EmbeddingSegmentsSum", .since = 3, .run = bagsBySegments, .reads = {6}},
    {.name = "SegmentMax", .since = 16, .run = segmentMax, .reads = {3, "fill_mode"}},
    {.name = "SearchSorted", .since = 15, .run = searchSorted, .reads = {2, "output_type right_mode"}},
    {.name = "Bucketize", .since = 3, .run = bucketize, .reads = {2, "output_type with_right_bound"}},
    {.name = "CTCGreedyDecoder", .run = greedyDecoder, .reads = {2, "ctc_merge_repeated"}},
    {.name = "CTCGreedyDecoderSeqLen",
     .since = 6,
     .run = greedyDecoderWithLengths,
     .reads = {3, "classes_index_type merge_repeated sequence_length_type"}},
    {.name = "GatherTree", .run = gatherTree, .reads = {4}},
};

}  // namespace

OpFamily segmentOps() {
    return table;
}

}  // namespace graphstep::openvinoops

#include "executors/kernels/searching.h"

#include <numeric>

#include "executors/kernels/reduce.h"
#include "executors/kernels/support.h"

namespace graphstep::kernels {

Tensor insertionPoints(const Tensor& sorted, const Tensor& values, AmongEquals side) {
    const std::int64_t length = sorted.dim(-1);
    if (sorted.rank() > 1) {
        requireShape(values, joined(subShape(sorted.shape(), 0, sorted.rank() - 1), {values.dim(-1)}), "the values");
    }
    const std::int64_t run = sorted.rank() > 1 ? values.dim(-1) : values.size();
    Shape points(values.size());
    const auto search = [&]<typename T>(const std::vector<T>& keys) {
        const std::vector<T> wanted = toVector<T>(values);
        for (std::int64_t i = 0; i < values.size(); ++i) {
            const auto line = std::span(keys).subspan(i / run * length, length);
            points[i] =
                std::ranges::partition_point(
                    line, [&](T key) { return side == AmongEquals::Before ? key < wanted[i] : !(wanted[i] < key); }) -
                line.begin();
        }
    };
    if (isSignedInteger(sorted.dtype()) && isSignedInteger(values.dtype())) {
        search(toVector<std::int64_t>(sorted));
    } else {
        search(toVector<double>(sorted));
    }
    return Tensor::of(values.shape(), points);
}

Tensor adaptiveMaxPoolIndices(const Tensor& data, const Shape& outputExtents) {
    requireRank(data, std::ssize(outputExtents) + 2, "the data");
    const Shape extents = subShape(data.shape(), 2);
    const Shape strides = stridesOf(extents);
    const std::int64_t area = requireInRange(elementCount(extents), 1, largestParameter, "the size of a channel");
    const std::int64_t bins = requireInRange(elementCount(outputExtents), 1, largestParameter, "the number of bins");
    const std::vector<double> values = toVector<double>(data);
    Tensor result = Tensor::uninitialized(DType::I64, joined(subShape(data.shape(), 0, 2), outputExtents));
    Shape bin(extents.size());
    Shape cover(extents.size());
    Shape within(extents.size());
    for (std::int64_t i = 0; i < result.size(); ++i, advance(bin, outputExtents)) {
        std::int64_t first = 0;
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            const std::int64_t begin = bin[axis] * extents[axis] / outputExtents[axis];
            cover[axis] = ceilDivide((bin[axis] + 1) * extents[axis], outputExtents[axis]) - begin;
            first += begin * strides[axis];
        }
        const double* channel = &values[i / bins * area];
        std::int64_t best = first;
        while (advance(within, cover) && !std::isnan(channel[best])) {
            const std::int64_t at = std::inner_product(within.begin(), within.end(), strides.begin(), first);
            best = channel[at] <= channel[best] ? best : at;
        }
        std::ranges::fill(within, 0);
        result.mutableData<std::int64_t>()[i] = best;
    }
    return result;
}

Decoded decodeBestPath(const Tensor& scores, const Shape& lengths, std::int64_t blank, bool mergeRepeats) {
    requireRank(scores, 3, "the scores");
    requireLength(lengths.size(), scores.dim(0), "the sequence lengths");
    const std::int64_t time = scores.dim(1);
    const Shape best = toVector<std::int64_t>(argExtreme(Extreme::Largest, scores, {.axis = 2}));
    Shape classes(best.size(), -1);
    Shape counts(lengths.size());
    for (std::int64_t item = 0; item < std::ssize(lengths); ++item) {
        const std::int64_t first = item * time;
        const std::int64_t end = first + requireInRange(lengths[item], 0, time, "a sequence length");
        for (std::int64_t i = first; i < end; ++i) {
            if (best[i] != blank && !(mergeRepeats && i > first && best[i] == best[i - 1])) {
                classes[first + counts[item]++] = best[i];
            }
        }
    }
    return {Tensor::of({scores.dim(0), time}, classes), Tensor::vector(counts)};
}

Tensor traceBeams(const Tensor& tokens, const Tensor& parents, const Shape& lengths, std::int64_t endToken) {
    requireRank(tokens, 3, "the tokens");
    requireShape(parents, tokens.shape(), "the parents");
    requireLength(lengths.size(), tokens.dim(1), "the sequence lengths");
    const std::int64_t beams = tokens.dim(2);
    const std::int64_t width = tokens.size() > 0 ? tokens.dim(1) * beams : 0;
    const Shape token = toVector<std::int64_t>(tokens);
    const Shape parent = toVector<std::int64_t>(parents);
    Shape traced(token.size(), endToken);
    for (std::int64_t column = 0; column < width; ++column) {
        std::int64_t beam = column % beams;
        for (std::int64_t step = std::clamp<std::int64_t>(lengths[column / beams], 0, tokens.dim(0)); step-- > 0;) {
            const std::int64_t at =
                step * width + column - column % beams + requireInRange(beam, 0, beams - 1, "a parent");
            traced[step * width + column] = token[at];
            beam = parent[at];
        }
        for (std::int64_t at = column + width; at < std::ssize(traced); at += width) {
            traced[at] = traced[at - width] == endToken ? endToken : traced[at];
        }
    }
    return Tensor::of(tokens.shape(), traced);
}

}  // namespace graphstep::kernels

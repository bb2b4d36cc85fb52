#include "viewers/tensor/ranking.h"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.h"
#include "viewers/tensor/tensor_analysis.h"

namespace graphstep {

Ranking Ranking::of(const TensorSlice& line, const std::optional<Quantization>& quantization, const Order& order) {
    const auto precedes = [&](const Entry& a, const Entry& b) {
        if (a.value == b.value || (std::isnan(a.value) && std::isnan(b.value))) {
            return a.element < b.element;
        }
        return std::isnan(a.value) || (order.isSmallestFirst ? a.value < b.value : a.value > b.value);
    };
    Ranking result{.count = order.isOfWholeTensor ? line.tensor.size() : line.rows()};
    std::vector<Entry>& kept = result.entries;
    const std::int64_t first = order.isOfWholeTensor || result.count == 0 ? 0 : line.flat(0, 0);
    const std::int64_t stride = order.isOfWholeTensor ? 1 : line.stride(line.rowAxis);
    ValueRange range{HUGE_VAL, -HUGE_VAL};
    double exponentials = 0;  // Relative to range.high, so that they cannot overflow.
    bool isFinite = true;
    for (std::int64_t index = 0; index < result.count; ++index) {
        throwIfCancelled();
        const std::int64_t element = first + index * stride;
        const Entry entry{element,
                          quantization ? quantization->realValue(line.tensor, element) : realAt(line.tensor, element)};
        isFinite = isFinite && std::isfinite(entry.value);
        if (!order.isOfWholeTensor) {
            exponentials = entry.value > range.high ? exponentials * std::exp(range.high - entry.value) + 1
                                                    : exponentials + std::exp(entry.value - range.high);
            range = range.with({entry.value, entry.value});
        }
        if (std::ssize(kept) < order.most || precedes(entry, kept.front())) {
            kept.push_back(entry);
            std::ranges::push_heap(kept, precedes);
        }
        if (std::ssize(kept) > order.most) {
            std::ranges::pop_heap(kept, precedes);
            kept.pop_back();
        }
    }
    std::ranges::sort_heap(kept, precedes);
    const bool areScores =
        (isFloat(line.tensor.dtype()) || quantization) && result.count > 1 && (range.low < 0 || range.high > 1);
    if (!order.isOfWholeTensor && isFinite && areScores) {
        result.logSumOfExponentials = range.high + std::log(exponentials);
    }
    return result;
}

TensorSlice lineOfScores(const Tensor& tensor, const std::function<bool(std::int64_t)>& suits) {
    TensorSlice line{.tensor = tensor, .index = Shape(tensor.rank(), 0)};
    for (int axis = int(tensor.rank()) - 1; axis >= 0; --axis) {
        if (tensor.shape()[axis] > 1 && suits(tensor.shape()[axis])) {
            line.rowAxis = axis;
            break;
        }
        line.rowAxis = line.rowAxis == TensorSlice::noAxis && tensor.shape()[axis] > 1 ? axis : line.rowAxis;
    }
    return line;
}

}  // namespace graphstep

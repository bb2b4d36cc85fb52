#include "viewers/diff/pair_tensors.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/report/difference.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

bool isContainer(const Value& value) {
    return !value.isAbsent() && !value.isTensor() && !value.items().empty();
}

Tensor subtract(const Tensor& a, const Tensor& b) {
    constexpr std::int64_t block = 4096;
    const auto isNarrow = [](const Tensor& tensor) {
        return elementSize(tensor.dtype()) < 4 || tensor.dtype() == DType::F32;
    };
    Tensor result = Tensor::uninitialized(isNarrow(a) && isNarrow(b) ? DType::F32 : DType::F64, a.shape());
    std::vector<double> left(block);
    std::vector<double> right(block);
    for (std::int64_t first = 0; first < a.size(); first += block) {
        throwIfCancelled();
        const std::int64_t count = std::min(block, a.size() - first);
        readReals(a, first, count, left.data());
        readReals(b, first, count, right.data());
        // Equal infinities do not differ.
        std::ranges::transform(left, right, left.begin(), [](double x, double y) { return x == y ? 0 : x - y; });
        convertElements(DType::F64, left.data(), result.dtype(),
                        result.mutableBytes() + first * std::int64_t(elementSize(result.dtype())), count);
    }
    return result;
}

PairTensors::Part partOf(const Value& value) {
    if (!value.isTensor()) {
        return {.whyNot = value.isAbsent() ? "Its elements were not saved." : "It is " + describe(value) + '.'};
    }
    if (value.tensor().size() == 0) {
        return {.whyNot = "It has no elements."};
    }
    const std::optional<Statistics> stats = statistics(value.tensor());
    return {value.tensor(), {}, stats ? ValueRange::of(value.tensor(), *stats) : ValueRange()};
}

}  // namespace

PairTensors PairTensors::of(const Value& a, const Value& b) {
    if (isContainer(a) && isContainer(b)) {
        std::vector<double> errors;
        std::ranges::transform(a.items(), b.items(), std::back_inserter(errors),
                               [](const Value& one, const Value& other) { return measure(one, other).relative; });
        const std::size_t worst = std::ranges::max_element(errors) - errors.begin();
        PairTensors inner = of(a.items()[worst], b.items()[worst]);
        inner.item = text("[{}]{}", worst, inner.item);
        return inner;
    }
    PairTensors result{{partOf(a), partOf(b)}};
    auto& [left, right, difference] = result.parts;
    if (!left.whyNot.empty() || !right.whyNot.empty()) {
        difference.whyNot = "There is nothing to subtract.";
        return result;
    }
    left.range = right.range = left.range.with(right.range);
    if (left.tensor.size() != right.tensor.size()) {
        difference.whyNot = text("The sizes differ: {} against {}.", describe(left.tensor), describe(right.tensor));
        return result;
    }
    result.worst = measure(a, b).worstIndex;
    if (left.tensor.dtype() == DType::String || right.tensor.dtype() == DType::String) {
        difference.whyNot = "Strings cannot be subtracted.";
        return result;
    }
    difference = partOf(subtract(left.tensor, right.tensor));
    const double largest = std::max(std::abs(difference.range.low), std::abs(difference.range.high));
    difference.range = {-largest, largest};
    return result;
}

}  // namespace graphstep

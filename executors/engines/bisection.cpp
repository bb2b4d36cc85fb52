#include "executors/engines/bisection.h"

#include <algorithm>
#include <ranges>

namespace graphstep {

std::vector<ValueId> HiddenRange::othersOf(std::span<const ValueId> tensors) const {
    std::vector<ValueId> others(tensors.begin(), tensors.end());
    others.erase(others.begin() + std::ptrdiff_t(first), others.begin() + std::ptrdiff_t(last) + 1);
    return others;
}

HiddenRange bisect(std::span<const ValueId> tensors,
                   const std::function<bool(const std::vector<ValueId>& exposed)>& goesWrong) {
    const auto showsFault = [&](std::size_t first, std::size_t last) {
        return goesWrong(HiddenRange{first, last}.othersOf(tensors));
    };
    const auto boundary = [](std::size_t begin, std::size_t end, const auto& holds) {
        const auto positions = std::views::iota(begin, end);
        return begin + std::size_t(std::ranges::partition_point(positions, holds) - positions.begin());
    };
    const std::size_t last = boundary(0, tensors.size() - 1, [&](std::size_t end) { return !showsFault(0, end); });
    return {boundary(1, last + 1, [&](std::size_t first) { return showsFault(first, last); }) - 1, last};
}

}  // namespace graphstep

#pragma once

#include <array>
#include <cstdint>
#include <tuple>
#include <vector>

#include "core/tensor/summary.h"
#include "executors/diff/sides/pass.h"

namespace graphstep::diff {

/// Finds, among too many values to try them all, those that are worth a closer look.
class StatisticsIndex {
public:
    /// Values without a finite number are left out.
    StatisticsIndex(const Pass& pass, std::span<const ValueId> ids);

    /// Those of the same size that are within `reach` places of it, either way, by their mean or by their range: one
    /// is all but zero after a normalisation, and the other is fixed by a clip. Ascending.
    [[nodiscard]] std::vector<ValueId> near(const Statistics& wanted, std::ptrdiff_t reach) const;

private:
    using Entry = std::tuple<std::int64_t, double, ValueId>;  ///< Size and key.

    std::array<std::vector<Entry>, 2> orders_;
};

}  // namespace graphstep::diff

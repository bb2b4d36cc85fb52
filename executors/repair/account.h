#pragma once

#include "executors/repair/search.h"

namespace graphstep::repair {

/// Of A's outputs, in their order.
[[nodiscard]] std::vector<OutputComparison> figuresOf(const Seams& seams, const Score& score);
/// The worst of them, in the terms of the target: "91% top-1 agreement".
[[nodiscard]] std::string figureText(const std::vector<OutputComparison>& outputs, double damage,
                                     const RepairTarget& target);

/// Fills in the regions, the lists, the figures, the curve and the samples of the search's present choice.
void giveAccount(const Seams& seams, Bench& bench, const WeightShares& shares, Search& search, const Score& before,
                 const Score& after, RepairReport& report);

/// One sentence on a report that is otherwise complete. `obstacle` is why the target is missed, if it is.
[[nodiscard]] std::string summaryOf(const RepairReport& report, bool hasNarrowWeights, const std::string& obstacle);

}  // namespace graphstep::repair

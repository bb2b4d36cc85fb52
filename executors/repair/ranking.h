#pragma once

#include <functional>
#include <map>
#include <span>

#include "executors/repair/bench.h"

namespace graphstep::repair {

/// What one region of B does to the outputs when all around it is A's.
struct Effect {
    double strain = 0;
    double damage = 0;
};

/// Puts each of `candidates` back into `widest`, a choice that takes them all, and measures the outputs on a few of the
/// searched samples, among them `firstSample`. If that is too much work it puts back groups, and halves the costliest.
/// By seam.
[[nodiscard]] std::map<std::size_t, Effect> measureEffects(Bench& bench, const Seams& seams, const Choice& widest,
                                                           std::span<const std::size_t> candidates,
                                                           std::size_t firstSample,
                                                           const std::function<void(double)>& progress);

}  // namespace graphstep::repair

#pragma once

#include <vector>

#include "executors/diff/search/probe_maker.h"

// Which probes are worth running. Each costs a run of both sides, so changes that are safe together share one.
namespace graphstep::diff {

/// `makesCalls`: the models have state, which both can be given.
[[nodiscard]] std::vector<Probe> planProbes(const ProbeSpace& space, Coarseness coarseness, bool makesCalls);

/// For branches that those left untaken.
[[nodiscard]] std::vector<Probe> planSigns(const ProbeSpace& space);

/// The ids that reach the rows in which a table differs. Empty if no free input indexes it.
[[nodiscard]] Probe planRows(const ProbeSpace& space);

/// What to try in the place of a probe that A rejects. Empty if there is nothing less.
[[nodiscard]] std::vector<Probe> simplerThan(const Probe& probe, const ProbeSpace& space);

}  // namespace graphstep::diff

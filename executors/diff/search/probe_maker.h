#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "executors/diff/search/open_sizes.h"
#include "executors/diff/search/probe.h"
#include "executors/diff/search/screen.h"

namespace graphstep::diff {

/// What may be varied, and the inputs from which probes start.
struct ProbeSpace {
    const Job& job;
    Feeds first;  ///< Every input of A.
    std::set<ValueId> free;
    std::set<ValueId> unread;  ///< The inputs that A uses and B never reads. They are free.
    Wiring wiring;
    bool hasCache = false;
    OpenSizes sizes;
    /// The sizes as later calls see them. Those calls are made up whatever the first was fed.
    OpenSizes laterSizes;
    std::optional<UnreachedRows> unreached;
    std::multimap<ValueId, ValueId> inputsOfB;  ///< By the input of A that feeds them.

    [[nodiscard]] static ProbeSpace of(const Job& job, const Examination& first);
    [[nodiscard]] const Value& firstValue(ValueId input) const {
        return first.values.at(job.a->graph.value(input).name());
    }
};

/// The inputs of a probe. For a later call, it makes the calls before it. None if one of those fails.
[[nodiscard]] std::optional<Stimulus> inputsOf(const Probe& probe, const ProbeSpace& space, Screen& screen);

/// "batch 2, padding in 'attention_mask'".
[[nodiscard]] std::string describe(const Probe& probe, const ProbeSpace& space);
/// What the first inputs have in the place of its changes: "batch 1, no padding".
[[nodiscard]] std::string describeFirst(const Probe& probe, const ProbeSpace& space);

[[nodiscard]] int callOf(const Probe& probe);

}  // namespace graphstep::diff

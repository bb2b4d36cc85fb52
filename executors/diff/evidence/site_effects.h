#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "executors/diff/evidence/kept_values.h"
#include "executors/diff/pairing/alignment.h"

namespace graphstep::diff {

/// Finds what the rounding of a region costs, by adding its local error to an exact run of A.
class SiteEffects {
public:
    /// The damage that a run has done, given its values of the outputs.
    using Damage = std::function<double(const Values& outputs)>;
    /// By value of A.
    using Errors = std::map<ValueId, Tensor>;

    struct Effect {
        double damage = 0;
        bool isMeasured = false;  ///< By a run of its own, rather than as a share of a group.
    };

    SiteEffects(const Alignment& alignment, std::vector<ValueId> outputs, Damage damage);

    /// Only the nodes after the first of these values are run.
    [[nodiscard]] double effectOf(const Errors& errors) const;

    /// The effect of each site, which are floats of A in order. Groups are halved, the costliest first, until the
    /// costliest site is known and `mostRuns` are spent. A group that is left whole shares its effect out by local
    /// error.
    [[nodiscard]] std::vector<Effect> rank(std::span<const Link* const> sites, int mostRuns);

    /// The elements that one run of A reads and writes.
    [[nodiscard]] double workOfRun() const;

private:
    /// Each error is asked for as the run comes to it.
    [[nodiscard]] double effectOf(std::span<const ValueId> sites, const std::function<Tensor(ValueId)>& errorOf) const;
    [[nodiscard]] Tensor errorAt(const Link& site);

    const Alignment& alignment_;
    std::vector<ValueId> outputs_;
    Damage damage_;
    std::vector<bool> isNeeded_;
    KeptValues kept_;
};

}  // namespace graphstep::diff

#pragma once

#include <vector>

#include "executors/diff/judge.h"

namespace graphstep::diff {

/// The outputs of the two sides. One that a model lacks, or gives in another shape or place, is a finding of its own.
class Interface {
public:
    /// Links them: by the map, by name, and then by their values.
    Interface(Alignment& alignment, const Brief& brief, Findings& findings);

    /// Those of A that matter and are linked.
    [[nodiscard]] const std::vector<ValueId>& outputs() const { return outputs_; }

    /// Blames the outputs of another shape that no fault before them explains.
    void blameShapes(const Judgement& judgement) const;

private:
    [[nodiscard]] double unlikeness(ValueId a, ValueId b) const;
    void requireStoredCopy(ValueId a, ValueId returned, ValueId stored) const;
    void pairByValues(Ends& ends) const;
    [[nodiscard]] ValuePairs nearestPairs(const Ends& ends, bool onlyAlike) const;
    void undoExchanges(ValuePairs& pairs) const;
    void link(ValueId a, ValueId b);

    Alignment& alignment_;
    const Pass& a_;
    const Pass& b_;
    const Brief& brief_;
    Findings& findings_;
    std::vector<ValueId> outputs_;
    std::vector<ValueId> misshapen_;
};

}  // namespace graphstep::diff

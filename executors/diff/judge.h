#pragma once

#include <set>
#include <vector>

#include "executors/diff/anchors.h"

namespace graphstep::compare {

/// Gives each linked pair its status and adds it to a report, going into the bodies of nodes that both sides have.
class Judge {
public:
    Judge(DiffReport& report, const TensorMap& map, std::optional<ElementTolerance> tolerance)
        : report_(report), map_(map), tolerance_(tolerance) {}

    void judgeMain(const Pass& a, const Pass& b, const ValuePairs& inputs);

    /// For each pair of the report.
    [[nodiscard]] const std::vector<LineUp>& lineUps() const { return lineUps_; }

private:
    /// What has happened before a value.
    struct History {
        bool hasFault = false;
        Precision precision;
    };

    /// Gives whether it found a culprit.
    bool judge(const Alignment& alignment, const History& before);
    bool judgeBodies(const Alignment& outer, const Region& regionA, const Region& regionB, const History& before);
    bool judgePasses(const Alignment& outer, const Node& nodeA, const Node& nodeB, const History& before);
    bool judgeInlined(const Alignment& outer, const Node& call, const History& before);
    [[nodiscard]] double allowedError(const Alignment& alignment, const Link& link, const Precision& precision) const;
    void addCulprit(const Alignment& alignment, const Link& link, double tolerance);

    DiffReport& report_;
    const TensorMap& map_;
    std::optional<ElementTolerance> tolerance_;
    std::vector<LineUp> lineUps_;
    std::set<const ValueInfo*> blamed_;  ///< A fault in a loop is listed for its first iteration only.
};

}  // namespace graphstep::compare

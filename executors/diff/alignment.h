#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/graph/subgraph.h"
#include "core/report/report.h"
#include "executors/diff/line_up.h"
#include "executors/diff/precision.h"

namespace graphstep::compare {

/// A value of A and the value of B that plays its part.
struct Link {
    ValueId a = noValue;
    ValueId b = noValue;
    MatchedBy how = MatchedBy::Name;
    LineUp lineUp;
    Difference total;
    std::optional<Difference> local;
};

/// A region of A as a graph of its own, fed with B's values, to be changed and run again.
struct Experiment {
    Subgraph cut;
    std::map<ValueId, Value> given;  ///< By id in the cut: its inputs and its weights.
    std::set<ValueId> weights;       ///< Those of `given` that are Stored.

    std::int64_t mostSteps = 0;

    /// Absent if it fails or does not end.
    [[nodiscard]] Value run() const;
};

/// Pairs the values of two passes. It walks A once more, with B's value in place of each one that is paired. So what
/// it computes is each region of A on B's inputs, which gives the local error, and which still resembles B's values
/// after a fault, when A's own no longer do.
class Alignment {
public:
    Alignment(Pass a, Pass b, std::optional<ElementTolerance> tolerance);

    /// Ignored if either is taken or was not recorded. True if the two are now linked.
    bool link(ValueId a, ValueId b, MatchedBy how);
    /// Measures every local error. With `search`, it also pairs by values, and by structure where values differ.
    void solve(bool search);

    [[nodiscard]] const Pass& a() const { return a_; }
    [[nodiscard]] const Pass& b() const { return b_; }
    /// In A's order of execution.
    [[nodiscard]] std::vector<const Link*> links() const;
    [[nodiscard]] const Link* linkOfA(ValueId id) const { return links_[id] ? &*links_[id] : nullptr; }
    [[nodiscard]] const Link* linkOfB(ValueId id) const {
        return partners_[id] != noValue ? linkOfA(partners_[id]) : nullptr;
    }

    [[nodiscard]] Region regionA(ValueId id) const;
    [[nodiscard]] Region regionB(ValueId id) const;
    [[nodiscard]] Precision precision(ValueId a, ValueId b) const;
    /// By the user's tolerance if there is one, and otherwise by `limit`.
    [[nodiscard]] bool isWithin(const Difference& difference, const Precision& precision, double limit) const;

    /// B's value in the form of A's.
    [[nodiscard]] Value linedUp(const Link& link) const { return link.lineUp(b_.value(link.b)); }
    [[nodiscard]] Experiment experiment(ValueId a) const;

private:
    using Overrides = std::map<ValueId, Value>;

    [[nodiscard]] Value hybrid(ValueId id) const;
    [[nodiscard]] Value inTypeOf(ValueId a, const Value& value) const;
    [[nodiscard]] Values rerun(NodeId node, const Overrides& overrides = {}) const;
    [[nodiscard]] std::vector<LineUp> lineUpsOf(const ValueSummary& a, ValueId b) const;
    void add(Link link);
    void markStale(ValueId a);
    void sweep(bool search);
    void visit(NodeId node, bool search);

    [[nodiscard]] std::vector<ValueId> candidatesAfter(const std::vector<ValueId>& starts) const;
    [[nodiscard]] std::optional<Link> findByValue(ValueId a, const Value& value,
                                                  const std::vector<ValueId>& candidates) const;
    [[nodiscard]] bool nextNodeFitsBetter(const Link& link, const Value& value) const;
    [[nodiscard]] bool passes(const Link& link, const std::optional<Difference>& difference) const;
    [[nodiscard]] bool dropIfMisnamed(const Link& link);
    [[nodiscard]] bool narrow(const Link& link);
    [[nodiscard]] ValueId lastCopyOf(ValueId a, ValueId b) const;
    [[nodiscard]] bool explainsWhatFollows(ValueId a, const Value& value, const std::vector<ValueId>& candidates) const;

    Pass a_;
    Pass b_;
    std::optional<ElementTolerance> tolerance_;
    std::vector<std::optional<Link>> links_;  ///< By A's ValueId, as are the next two.
    /// What A's node makes of the hybrid inputs, for an unpaired value; none while that is what A itself recorded.
    std::vector<std::optional<Value>> recomputed_;
    std::vector<std::vector<ValueId>> anchors_;  ///< The partners of the nearest paired values before it.
    std::set<NodeId> stale_;                     ///< The nodes to visit again.
    std::vector<ValueId> partners_;              ///< By B's ValueId.
};

}  // namespace graphstep::compare

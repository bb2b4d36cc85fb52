#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/report/report.h"
#include "executors/diff/evidence/experiment.h"
#include "executors/diff/evidence/kept_values.h"
#include "executors/diff/pairing/likeness.h"
#include "executors/diff/pairing/statistics_index.h"

namespace graphstep::diff {

/// A value of A and the value of B that plays its part.
struct Link {
    ValueId a = noValue;
    ValueId b = noValue;
    MatchedBy how = MatchedBy::Name;
    LineUp lineUp;
    Difference total;
    std::optional<Difference> local;

    /// The user or the interface says so, and no evidence can undo it.
    [[nodiscard]] bool isGiven() const {
        return how == MatchedBy::Map || how == MatchedBy::Input || how == MatchedBy::Output;
    }
    /// Not even a name speaks for it.
    [[nodiscard]] bool isFound() const { return how == MatchedBy::Structure || how == MatchedBy::Values; }
};

/// Pairs the values of two passes. It walks A once more, with B's value in place of each one that is paired. So what
/// it computes is each region of A on B's inputs, which gives the local error, and which still resembles B's values
/// after a fault, when A's own no longer do.
///
/// Which values pair is settled by which explanation is nearer, never by a tolerance.
class Alignment {
public:
    /// `tolerance` is only counted against, in each Difference. Of the values that it computes it keeps `scratchBytes`.
    Alignment(Pass a, Pass b, std::optional<ElementTolerance> tolerance, std::int64_t scratchBytes);

    /// Ignored if either is taken or was not recorded. True if the two are now linked.
    bool link(ValueId a, ValueId b, MatchedBy how, const std::optional<LineUp>& lineUp = {});
    /// Says that the two share a name, which counts unless their values speak against it.
    void suggest(ValueId a, ValueId b) { named_[a] = b; }
    /// Pairs what it can and measures every local error. Around a link that is not explained, it looks for closer pairs
    /// and doubts those it has. `preview` gets each link of the first sweep while its weights are still in memory.
    void solve(const std::function<bool(const Link&)>& isExplained, const std::function<void(const Link&)>& preview);
    /// The links around which a bound ended the search.
    [[nodiscard]] const std::set<ValueId>& cutShort() const { return cutShort_; }

    [[nodiscard]] const Pass& a() const { return a_; }
    [[nodiscard]] const Pass& b() const { return b_; }
    [[nodiscard]] std::int64_t scratchBytes() const { return scratchBytes_; }
    /// In A's order of execution.
    [[nodiscard]] std::vector<const Link*> links() const;
    [[nodiscard]] const Link* linkOfA(ValueId id) const { return links_[id] ? &*links_[id] : nullptr; }
    [[nodiscard]] const Link* linkOfB(ValueId id) const {
        return partners_[id] != noValue ? linkOfA(partners_[id]) : nullptr;
    }

    /// The links of the values in `merged`, which are A's, count as absent.
    [[nodiscard]] Region regionA(ValueId id, const std::set<ValueId>& merged = {}) const;
    [[nodiscard]] Region regionB(ValueId id, const std::set<ValueId>& merged = {}) const;

    /// B's value in the form of A's.
    [[nodiscard]] Value linedUp(const Link& link) const { return link.lineUp(b_.value(link.b)); }
    /// What A's nodes are fed with: B's value if there is a link, and otherwise what they make of those.
    [[nodiscard]] Value hybrid(ValueId a) const;
    [[nodiscard]] Value inTypeOf(ValueId a, const Value& value) const;
    /// Between two candidates for the value `a`.
    [[nodiscard]] Difference between(ValueId a, const Value& reference, const Value& other) const;

private:
    static constexpr std::size_t mostCandidates = 64;

    using Overrides = std::map<ValueId, Value>;
    struct Candidate {
        Link link;
        double unlikeness = 1;
    };

    /// The many values that B computes straight from one.
    struct Fan {
        std::set<std::pair<NodeId, ValueId>> open;  ///< In order. Paired ones are taken out as they are met.
        StatisticsIndex index;
    };

    // alignment.cpp
    void keepRecomputed(ValueId a, Value value) const;
    [[nodiscard]] Value recomputeAgain(ValueId a) const;
    [[nodiscard]] Values rerun(NodeId node, const Overrides& overrides = {}) const;
    void add(Link link);
    void drop(ValueId a);
    void markStale(ValueId a);
    /// Stops after `patience` nodes in a row that gave no pair, and leaves the rest stale.
    void sweep(std::size_t patience = SIZE_MAX);
    void visit(NodeId node);

    // value_search.cpp
    [[nodiscard]] bool isFree(ValueId a, ValueId b) const;
    [[nodiscard]] Fan* fanOf(ValueId b) const;
    [[nodiscard]] std::vector<ValueId> unpairedAfter(ValueId b, const Tensor* like) const;
    [[nodiscard]] std::vector<ValueId> candidatesAfter(const std::vector<ValueId>& starts,
                                                       std::size_t most = mostCandidates,
                                                       const Tensor* like = nullptr) const;
    [[nodiscard]] std::vector<ValueId> candidatesFor(ValueId a, const Tensor& value) const;
    [[nodiscard]] std::optional<Candidate> nearestForm(ValueId a, const Tensor& value, const Likeness& likeness,
                                                       ValueId b) const;
    [[nodiscard]] std::optional<Candidate> nearestOf(ValueId a, const Tensor& value, const Likeness& likeness,
                                                     const std::vector<ValueId>& candidates) const;
    [[nodiscard]] std::optional<Link> findPartner(ValueId a, const Value& value);
    [[nodiscard]] bool onlyInheritsLikeness(const Candidate& found, const Tensor& value,
                                            const Likeness& likeness) const;
    [[nodiscard]] bool nextNodeFitsBetter(const Link& link, const Tensor& value) const;
    [[nodiscard]] bool isPlausibleName(ValueId a, ValueId b, bool hasSize) const;

    // fault_search.cpp
    [[nodiscard]] bool isCompensated(const Link& link);
    [[nodiscard]] bool undoGuessBefore(ValueId a, const std::function<bool(const Link&)>& isExplained);
    [[nodiscard]] bool hasLostTrail(const Link& link) const;
    /// Adds a pair inside the link's region, if it finds one.
    [[nodiscard]] bool narrow(const Link& link);
    [[nodiscard]] std::vector<LineUp> guessesFor(ValueId a, ValueId b) const;
    [[nodiscard]] ValueId lastCopyOf(ValueId a, ValueId b) const;
    [[nodiscard]] double errorLeftBy(ValueId a, const Value& value, const std::vector<ValueId>& candidates,
                                     bool passesLinks);
    [[nodiscard]] bool mayTry(NodeId node);
    [[nodiscard]] double errorLeftAtCandidate(ValueId a, const Value& value, const Value& before,
                                              const std::vector<ValueId>& candidates) const;

    Pass a_;
    Pass b_;
    std::optional<ElementTolerance> tolerance_;
    std::vector<std::optional<Link>> links_;  ///< By A's ValueId, as are the next three.
    /// It is unpaired, and what A's node makes of the hybrid inputs may not be what A itself recorded.
    std::vector<bool> isRecomputed_;
    std::vector<std::vector<ValueId>> anchors_;  ///< The partners of the nearest paired values before it.
    std::vector<ValueId> named_;
    std::vector<ValueId> partners_;                  ///< By B's ValueId.
    std::multimap<std::int64_t, ValueId> sizedInB_;  ///< B's values of Role::Sizes, by their number of elements.
    std::set<NodeId> stale_;                         ///< The nodes to visit again.
    std::set<std::pair<ValueId, ValueId>> refuted_;
    std::set<ValueId> cutShort_;
    std::int64_t scratchBytes_;
    mutable KeptValues recomputed_;
    mutable std::map<ValueId, Fan> fans_;  ///< By B's ValueId.
    std::map<NodeId, int> triesOfWideNodes_;
    std::set<ValueId> passedOver_;  ///< The results of those that have had all their tries.
    int namesBorneOut_ = 0;
    int namesBelied_ = 0;
};

}  // namespace graphstep::diff

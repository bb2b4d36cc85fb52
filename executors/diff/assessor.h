#pragma once

#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "executors/diff/evidence/weights.h"

namespace graphstep::diff {

struct Assessment {
    enum class Standing : std::uint8_t {
        Sound,
        Wrong,
        Noisy,      ///< It differs, and its noise is too large to tell why.
        Random,     ///< It draws random numbers.
        CannotRun,  ///< A's region fails on B's inputs.
    };

    Standing standing = Standing::Sound;
    Precision precision;
    double tolerance = 0;  ///< The relative local error that rounding explains.
    bool flipsAtTies = false;
    bool isBiasCorrected = false;
    bool clips = false;  ///< A quantiser or a bias clips enough for its effect to be worth an experiment.
};

/// Answers for each link whether B's region is the same function as A's, apart from rounding. It gathers evidence
/// until the policy is content or there is no more to be had, the cheapest first.
class Assessor {
public:
    explicit Assessor(const Alignment& alignment) : alignment_(alignment) {}

    /// Kept for as long as the link and its local error stay the same.
    [[nodiscard]] const Assessment& operator()(const Link& link);

    /// Does the work of unreachedWeight() ahead, for a small region that looks sound, to save reading its weights
    /// again.
    void previewWeights(const Link& link);
    /// A weight of a sound region that is wrong where no input reached it.
    [[nodiscard]] std::optional<WeightPair> unreachedWeight(const Link& link, const Region& regionA,
                                                            const Region& regionB) const;

private:
    struct Entry {
        ValueId b = noValue;
        double error = 0;
        Assessment assessment;
    };

    [[nodiscard]] Assessment assess(const Link& link) const;
    [[nodiscard]] bool passesOnAppeal(const Link& link, RegionTest& test, Assessment& assessment) const;
    [[nodiscard]] bool isBiasCorrected(RegionTest& test) const;
    [[nodiscard]] std::vector<std::set<ValueId>> mergers(const Link& link) const;

    const Alignment& alignment_;
    std::map<ValueId, Entry> known_;
    /// Weights of A that have no strays, with the nodes and the weights of B to which they were compared.
    std::set<std::tuple<std::vector<ValueId>, std::vector<NodeId>, std::vector<ValueId>>> cleared_;
};

}  // namespace graphstep::diff

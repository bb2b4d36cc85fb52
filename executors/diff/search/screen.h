#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "executors/diff/examination.h"
#include "executors/repeated_run.h"

namespace graphstep::diff {

/// Runs both sides on many inputs for their outputs and state alone, which costs a fraction of an Examination.
class Screen {
public:
    struct Result {
        std::string refusal;     ///< Why the inputs do not count: a side cannot take them, or A fails.
        std::string failure;     ///< Why B did not finish.
        bool isEndless = false;  ///< B ran many times longer than on the first inputs, and was stopped.
        /// One for each of the first examination's. One that a side did not give has no name.
        std::vector<OutputEvidence> outputs;
        std::map<std::string, Value> state;  ///< The feeds that carry this call's state into the next.
    };

    /// Pairs inputs and outputs as `first` did, which need not outlive it. If `isGuarded`, a run may take only a
    /// multiple of the steps that it took there.
    Screen(const Job& job, const Examination& first, bool isGuarded);

    [[nodiscard]] Result run(const Feeds& feeds);
    /// Runs A, and B only if it has state of its own. Gives the refusal and the state.
    [[nodiscard]] Result advance(const Feeds& feeds);

    /// Frees the weights that it keeps between runs.
    void standBy();

    [[nodiscard]] bool hasState() const { return !carriedA_.empty() || !ownOfB_.empty(); }
    /// The branches that no run has entered, of those that a run has come to.
    [[nodiscard]] std::vector<std::string> untakenBranches() const;

private:
    using Results = std::map<ValueId, Value>;

    struct Side {
        const Model& model;
        const Engine& engine;
        std::int64_t budget = 0;
        std::optional<RepeatedRun> runs;
        std::set<const Graph*> entered;  ///< By the runs that were freed.
        std::set<ValueId> wanted;
        std::int64_t mostSteps = INT64_MAX;

        [[nodiscard]] Results run(const BoundInputs& inputs, std::uint64_t seed);
    };

    struct Output {
        ValueId a = noValue;
        ValueId b = noValue;
        LineUp lineUp;
        Shape shapeOfB;  ///< For which `lineUp` holds.
        OutputGauge gauge;
        OutputEvidence first;
    };

    [[nodiscard]] Result runSides(const Feeds& feeds, bool runsB);
    [[nodiscard]] OutputEvidence measured(const Output& output, const Value& own, const Value& other) const;

    const Job& job_;
    Wiring wiring_;
    std::vector<Loan> loans_;
    Side a_;
    Side b_;
    std::vector<Output> outputs_;
    std::vector<Carried> carriedA_;
    std::vector<Carried> ownOfB_;  ///< Hidden, with no partner in A.
};

}  // namespace graphstep::diff

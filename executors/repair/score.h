#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/report/repair_report.h"
#include "executors/diff/policy/search.h"

// How near does a choice come to the target? Pure functions of measured outputs.
namespace graphstep::repair {

/// The outputs of one choice over some samples.
class Score {
public:
    explicit Score(RepairTarget target) : target_(target) {}

    void add(std::size_t sample, const std::vector<diff::OutputEvidence>& outputs);
    void addFailure(std::size_t sample, const std::string& message);

    /// `hasMargin` is for the samples on which the choice was picked.
    [[nodiscard]] bool meetsTarget(bool hasMargin = false) const { return !firstMiss(hasMargin); }
    /// The first output that misses it. Any will do if a run failed.
    [[nodiscard]] std::optional<std::size_t> firstMiss(bool hasMargin = false) const;

    /// One smooth figure that falls as the target nears. It is a square, so those of separate roundings add up.
    [[nodiscard]] double strain() const { return strains_ / double(samples_); }
    [[nodiscard]] std::size_t worstSample() const { return worstSample_; }
    [[nodiscard]] double worstStrain() const { return worstStrain_; }
    /// As the diff measures it, from 0 to 1.
    [[nodiscard]] double damage() const;
    /// Why a run failed, if one did.
    [[nodiscard]] const std::string& failure() const { return failure_; }
    /// All but the names.
    [[nodiscard]] OutputComparison figures(std::size_t output) const;

private:
    struct Output {
        diff::policy::Pool pool;
        double damageSquares = 0;
    };

    void count(std::size_t sample, double strain);

    RepairTarget target_;
    std::vector<Output> outputs_;
    std::string failure_;
    std::size_t samples_ = 0;
    double strains_ = 0;
    std::size_t worstSample_ = 0;
    double worstStrain_ = -1;
};

}  // namespace graphstep::repair

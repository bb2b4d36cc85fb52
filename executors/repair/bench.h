#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "executors/repair/samples.h"
#include "executors/repair/score.h"

namespace graphstep::repair {

/// Measures choices against A, on samples that it divides between the search and the report.
class Bench {
public:
    struct Sample {
        std::string name;
        SampleInputs inputs;
        Values reference;  ///< A's gauged values.
        /// A's largest magnitude at each seam whose type in B has too little room for it.
        std::map<std::size_t, double> overflows;
    };

    /// The job and the seams must outlive it. Runs A on as many samples as work and memory allow.
    Bench(const diff::Job& job, const Seams& seams, const diff::Examination& first, RepairTarget target);
    void load(Samples& source);

    [[nodiscard]] Score score(const Choice& choice, std::span<const std::size_t> samples);
    /// The same, keeping every value, so that later runs on these samples start where they depart from this choice.
    [[nodiscard]] Score scoreAndKeep(const Choice& choice, std::span<const std::size_t> samples);
    void forgetKept() { kept_.clear(); }
    void forgetWeights() { runs_.forgetWeights(); }
    /// The gauged values, as B holds them.
    [[nodiscard]] Values run(const Choice& choice, std::size_t sample);
    /// The same from elsewhere, against A's. An absent one is left out.
    [[nodiscard]] std::vector<diff::OutputEvidence> measure(const Values& values, std::size_t sample) const;

    [[nodiscard]] std::size_t size() const { return samples_.size(); }
    [[nodiscard]] const Sample& sample(std::size_t index) const { return samples_[index]; }
    [[nodiscard]] const RepairTarget& target() const { return target_; }
    /// Of one run, in elements touched.
    [[nodiscard]] double work() const { return work_; }
    [[nodiscard]] std::int64_t runCount() const { return runs_.count(); }

    std::vector<std::size_t> searched;
    std::vector<std::size_t> heldOut;
    std::vector<SkippedSample> skipped;

private:
    [[nodiscard]] Sample prepare(Samples& source, std::size_t index, const Splice& ofA,
                                 std::span<const std::size_t> watched);

    const diff::Job& job_;
    const Seams& seams_;
    RepairTarget target_;
    double work_ = 0;
    std::int64_t bytesOfSample_ = 1;
    SpliceRun runs_;
    std::vector<Sample> samples_;
    std::map<std::size_t, Memo> kept_;
};

}  // namespace graphstep::repair

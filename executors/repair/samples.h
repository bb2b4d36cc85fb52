#pragma once

#include <optional>
#include <string>
#include <vector>

#include "executors/diff/examination.h"
#include "executors/inputs/sample_set.h"
#include "executors/repair/splice_run.h"

namespace graphstep::repair {

/// Fails as for a sample that does not fit.
void requireNoNaN(const ValueSummary& ofA, const std::string& name);

/// The inputs of a repair: the samples of a set, or else the feeds as one sample.
class Samples {
public:
    /// The job must outlive it.
    Samples(const diff::Job& job, Feeds shared);

    [[nodiscard]] std::size_t size() const { return set_ ? set_->size() : 1; }
    [[nodiscard]] std::string name(std::size_t index) const { return set_ ? set_->name(index) : "the inputs"; }

    /// Of the first sample that A runs on. It shows how the two sides pair.
    [[nodiscard]] diff::ExaminationPointer examineFirst();
    /// Only after that. Fails with ErrorKind::InvalidInput if the sample does not fit.
    [[nodiscard]] SampleInputs bind(std::size_t index);

private:
    [[nodiscard]] Feeds load(std::size_t index);

    const diff::Job& job_;
    Feeds shared_;
    std::optional<SampleSet> set_;
    diff::Wiring wiring_;
};

}  // namespace graphstep::repair

#pragma once

#include "executors/diff/examination.h"
#include "executors/inputs/sample_set.h"

namespace graphstep::diff {

/// `shared` with a sample's inputs, which may go by the names of either side. Fails with ErrorKind::InvalidInput if it
/// is of no use.
[[nodiscard]] Feeds loadSample(const Job& job, SampleSet& set, std::size_t index, const Feeds& shared);

/// Compares two models on the samples of CompareOptions::samples.
class Sampler {
public:
    /// `shared` is fed with every sample. The job must outlive it.
    Sampler(const Job& job, Feeds shared)
        : job_(job), shared_(std::move(shared)), set_(job.options.samples, job.options.image) {}

    /// Measures the outputs on all, and compares a few tensor by tensor. Gives one of those, with the outputs, the
    /// ranking and the blame of the whole set. Fails if no sample fits.
    [[nodiscard]] ExaminationPointer examineSet();

    /// One sample on its own.
    [[nodiscard]] ExaminationPointer examineOne(std::size_t index, const Examination& earlier);

private:
    class Survey;

    [[nodiscard]] Feeds load(std::size_t index) { return loadSample(job_, set_, index, shared_); }
    [[nodiscard]] ExaminationPointer examine(std::size_t index, const Brief& brief, const Examination* earlier,
                                             double share);
    [[nodiscard]] ExaminationPointer examineFirst(std::vector<SkippedSample>& skipped);
    void blameOnSet(ExaminationPointer& shown, const Survey& survey);

    const Job& job_;
    Feeds shared_;
    SampleSet set_;
};

}  // namespace graphstep::diff

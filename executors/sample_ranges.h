#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/report/search.h"
#include "core/trace/snapshot.h"
#include "executors/debugger/breakpoint.h"
#include "executors/inputs/sample_set.h"

namespace graphstep {

/// What a tensor holds over a set of samples, in every iteration.
struct TensorRange {
    std::string tensor;
    std::string node;
    double min = 0;  ///< Of its finite elements; NaN if it has none, as is the next.
    double max = 0;
    std::string largestIn;  ///< The sample in which its magnitude is largest.
    std::int64_t nan = 0;
    std::int64_t inf = 0;
};

struct SampleStop {
    std::string sample;
    Stop stop;
};

struct SampleRanges {
    std::int64_t count = 0;  ///< The samples that ran to their end.
    std::vector<SkippedSample> skipped;
    std::vector<TensorRange> tensors;  ///< In order of execution. Weights are left out.
    std::vector<std::string> synthetic;
    std::optional<SampleStop> firstNaN;
    std::optional<SampleStop> hit;  ///< A breakpoint, which ends the work.
    bool hasFailure = false;        ///< A node failed on a sample, which is among the skipped.
    bool isInterrupted = false;
};

struct SampleRunOptions {
    std::vector<Breakpoint> breakpoints;
    std::int64_t memoryBudget = std::int64_t{2} << 30;
    std::function<void(std::size_t sample)> onSample;
};

/// Runs the model on each sample. Under a CancellationScope, it gives what it has so far. Fails if no sample fits.
[[nodiscard]] SampleRanges measureRanges(const Model& model, SampleSet& samples, const Feeds& shared,
                                         const SampleRunOptions& options);

}  // namespace graphstep

#include "executors/sample_ranges.h"

#include <cmath>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/debugger/stop_rules.h"
#include "executors/repeated_run.h"

namespace graphstep {
namespace {

class Tally {
public:
    explicit Tally(SampleRanges& ranges) : ranges_(ranges) {}

    void add(const ValueInfo& info, const std::string& node, const ValueSummary& summary, const std::string& sample) {
        if (!summary.stats || info.weight) {
            return;
        }
        const auto [position, isNew] = positions_.try_emplace(&info, ranges_.tensors.size());
        if (isNew) {
            ranges_.tensors.push_back({info.name(), node, NAN, NAN});
        }
        TensorRange& range = ranges_.tensors[position->second];
        const Statistics& stats = *summary.stats;
        if (std::isfinite(stats.max) && !(stats.absMax() <= std::fmax(-range.min, range.max))) {
            range.largestIn = sample;
        }
        range.min = std::fmin(range.min, stats.min);
        range.max = std::fmax(range.max, stats.max);
        range.nan += stats.nan;
        range.inf += stats.inf;
        if (stats.nan > 0 && node.empty() && !ranges_.firstNaN) {
            ranges_.firstNaN = {sample, {StopReason::NaN, {}, text("the input '{}' holds NaN", info.name())}};
        }
    }

private:
    SampleRanges& ranges_;
    std::unordered_map<const ValueInfo*, std::size_t> positions_;
};

}  // namespace

SampleRanges measureRanges(const Model& model, SampleSet& samples, const Feeds& shared,
                           const SampleRunOptions& options) {
    SampleRanges ranges;
    Tally tally(ranges);
    RepeatedRun runs(model, options.memoryBudget);
    const std::vector<Breakpoint> atNaN{parseBreakpoint("nan")};
    for (std::size_t index = 0; index < samples.size() && !ranges.isInterrupted && !ranges.hit; ++index) {
        const std::string sample = samples.name(index);
        const auto watch = [&](const Event& step, TensorCache& cache) {
            for (std::size_t i = 0; i < step.outputs.size() && !step.node().isConstant; ++i) {
                if (step.outputs[i]) {
                    tally.add(step.graph().value(step.node().outputs[i]), step.node().name,
                              *cache.summary(*step.outputs[i]), sample);
                }
            }
            if (const auto stop = ranges.firstNaN ? std::nullopt : stopAfter(atNaN, step, cache)) {
                ranges.firstNaN = {sample, *stop};
            }
            std::optional<Stop> stop = stopBefore(options.breakpoints, step.position);
            if (stop = stop ? stop : stopAfter(options.breakpoints, step, cache); stop && !ranges.hit) {
                ranges.hit = {sample, *stop};
            }
        };
        bool isRunning = false;
        try {
            options.onSample(index);
            const BoundInputs inputs = bindInputs(model, samples.load(index, model, shared));
            ranges.synthetic = inputs.synthetic;
            for (const auto& [info, value] : inputs.values) {
                tally.add(*info, {}, summarize(value), sample);
            }
            isRunning = true;
            static_cast<void>(runs.run(inputs, shared.seed, {}, watch));
            ++ranges.count;
        } catch (const Error& error) {
            if (isRunning && error.kind() == ErrorKind::Io) {
                throw;
            }
            ranges.isInterrupted = error.kind() == ErrorKind::Cancelled;
            if (!ranges.isInterrupted) {
                ranges.hasFailure |= isRunning;
                ranges.skipped.push_back({sample, error.what()});
            }
        }
    }
    if (ranges.count == 0 && !ranges.isInterrupted && !ranges.hasFailure) {
        failWithNoSample(ranges.skipped);
    }
    return ranges;
}

}  // namespace graphstep

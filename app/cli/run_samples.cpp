#include "app/cli/run_samples.h"

#include <algorithm>
#include <cmath>

#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/report/report.h"
#include "core/trace/json.h"
#include "executors/sample_ranges.h"

namespace graphstep::cli {
namespace {

Json toJson(const std::optional<SampleStop>& found) {
    return found ? Json{{"sample", found->sample}, {"node", found->stop.node}, {"message", found->stop.message}}
                 : Json();
}

Json toJson(const SampleRanges& ranges) {
    Json json{{"samples", {{"count", ranges.count}, {"skipped", Json::array()}}},
              {"first_nan", toJson(ranges.firstNaN)},
              {"breakpoint", toJson(ranges.hit)},
              {"interrupted", ranges.isInterrupted},
              {"synthetic", ranges.synthetic},
              {"tensors", Json::array()}};
    for (const SkippedSample& sample : ranges.skipped) {
        json["samples"]["skipped"].push_back({{"name", sample.name}, {"reason", sample.reason}});
    }
    for (const TensorRange& range : ranges.tensors) {
        json["tensors"].push_back({{"name", range.tensor},
                                   {"node", range.node.empty() ? Json() : Json(range.node)},
                                   {"min", jsonNumber(range.min)},
                                   {"max", jsonNumber(range.max)},
                                   {"largest_in", range.largestIn},
                                   {"nan", range.nan},
                                   {"inf", range.inf}});
    }
    return json;
}

void printRanges(SampleRanges ranges, bool isVerbose) {
    print(text("{} {}", ranges.isInterrupted ? "Interrupted after" : "Ran", counted(ranges.count, "sample")));
    if (const std::optional<SampleStop>& nan = ranges.firstNaN) {
        print(text("First NaN in {}{}: {}", nan->sample, nan->stop.node.empty() ? "" : ", at " + nan->stop.node,
                   nan->stop.message));
    }
    if (ranges.hit && ranges.hit->stop.reason != StopReason::NaN) {
        print(text("Stopped in {}, at {}: {}", ranges.hit->sample, ranges.hit->stop.node, ranges.hit->stop.message));
    }
    if (!isVerbose) {
        std::ranges::stable_sort(ranges.tensors, std::greater(), [](const TensorRange& range) {
            return std::isnan(range.max) ? 0 : std::max(-range.min, range.max);
        });
    }
    Rows rows{{"", "min", "max", "NaN", "inf", "largest in"}};
    for (const TensorRange& range : ranges.tensors) {
        rows.push_back({range.tensor, text("{:.5g}", range.min), text("{:.5g}", range.max),
                        range.nan > 0 ? groupedDigits(range.nan) : "", range.inf > 0 ? groupedDigits(range.inf) : "",
                        range.largestIn});
    }
    printList(isVerbose ? "Ranges, in order of execution" : "Ranges, the widest first", rows, isVerbose);
    printSkipped(ranges.skipped, isVerbose);
    if (constexpr std::size_t mostListed = 6; !ranges.synthetic.empty()) {
        printNote("generated values for " + firstFew(ranges.synthetic, mostListed));
    }
}

}  // namespace

ExitCode runSamples(const Model& model, const std::vector<Breakpoint>& breakpoints, const Arguments& arguments) {
    SampleSet samples(arguments.samples, arguments.feeds.image);
    const Feeds shared = loadFeeds(model, arguments.feeds);
    const SampleRanges ranges = [&] {
        Progress progress;
        const CancellationScope scope(&progress.control()->pause);
        const auto show = [&](std::size_t index) {
            progress.show(text("Sample {} of {}", index + 1, samples.size()), double(index) / double(samples.size()));
        };
        return measureRanges(model, samples, shared, {breakpoints, arguments.feeds.memory, show});
    }();
    if (arguments.json) {
        printJson(jsonText(toJson(ranges), 2));
    } else {
        printRanges(ranges, arguments.verbose);
    }
    return ranges.isInterrupted ? Interrupted : ranges.hit || ranges.hasFailure ? Finding : Done;
}

}  // namespace graphstep::cli

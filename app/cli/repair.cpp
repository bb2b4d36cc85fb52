#include "executors/repair/repair.h"

#include <algorithm>
#include <cmath>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "executors/opening.h"

namespace graphstep::cli {
namespace {

void printRegions(const RepairReport& report, bool isVerbose) {
    Rows rows;
    for (const WidenedRegion& region : report.rankedRegions()) {
        rows.push_back({std::string(name(region.why)), region.name, region.reason});
    }
    printList(report.outcome == RepairReport::Outcome::Missed ? "Regions of the best choice" : "Regions taken from A",
              rows, isVerbose);
}

void printOutputs(const RepairReport& report, bool isVerbose) {
    Rows rows{{"", "", "relative error", "largest difference", "cosine", "top-1 agreement"}};
    std::ranges::move(report.outputRows(), std::back_inserter(rows));
    printList("Outputs, " + report.scope(), rows, isVerbose);
}

void printCurve(const RepairReport& report) {
    Rows rows{{"regions", "weights", "size", "damage", "dB", "cosine", "top-1 agreement", ""}};
    for (const RepairPoint& point : report.curve) {
        rows.push_back({std::to_string(point.regions), percentText(point.share), byteSize(point.weightBytes),
                        percentText(point.damage), decibelText(point.relativeError),
                        std::isnan(point.cosine) ? "" : text("{:.6f}", point.cosine),
                        point.top1Agreement ? percentText(*point.top1Agreement) : "",
                        point.isChosen      ? "<- chosen"
                        : point.meetsTarget ? ""
                                            : "misses"});
    }
    printList("Error against the share widened, on the inputs of the search (--target picks another point)", rows,
              true);
}

void printReport(const RepairReport& report, bool isVerbose) {
    const RepairVerification& checks = report.verification;
    print(text("{}: {}", name(report.outcome), report.summary));
    if (report.chosen() != nullptr) {
        print(report.sizeText());
        if (checks.verdict) {
            print(text("Full diff: {}: {}", name(*checks.verdict), checks.summary));
        }
        if (!checks.engineCheck.empty()) {
            print("Engine: " + checks.engineCheck);
        }
        print(report.written.empty() ? "Nothing was written" : "Wrote " + join(report.written, " and "));
        printRegions(report, isVerbose);
        printOutputs(report, isVerbose);
        printCurve(report);
    }
    for (const ExclusionList& list : report.lists) {
        printList("For " + list.tool, {{list.python(ExclusionList::Lines::One)}}, true);
    }
    if (report.lists.empty() && checks.engineCheck.empty() && !report.regions.empty()) {
        Rows rows;
        std::ranges::for_each(report.widened(), [&](const std::string& node) { rows.push_back({node}); });
        printList("Nodes of A to keep as they are", rows, true);
    }
    printSkipped(report.skipped, isVerbose);
    std::ranges::for_each(report.notes, printNote);
}

}  // namespace

ExitCode repair(const Arguments& arguments) {
    RepairOptions options{
        .goal = {parseRepairTarget(arguments.target)},
        .comparison = {
            .memoryBudget = arguments.feeds.memory, .samples = arguments.samples, .image = arguments.feeds.image}};
    options.verifier.threads = arguments.feeds.threads;
    if (!arguments.mostWidened.empty()) {
        options.goal.mostWidened = parseShare(arguments.mostWidened, "--max-widened");
    }
    if (!arguments.map.empty()) {
        options.comparison.map = readTensorMap(arguments.map);
    }
    const OpenedSides sides = openSides(arguments.model, arguments.other, arguments.feeds.weights,
                                        arguments.otherWeights, arguments.feeds.signature);
    if (!sides.b.model) {
        fail(ErrorKind::InvalidInput, "{} holds tensors, and a repair needs two models", sides.b.path);
    }
    const Feeds feeds = loadFeeds(*sides.a, sides.b.model.get(), arguments.feeds);
    if (!arguments.output.empty()) {
        requireWritableRepair(*sides.a, *sides.b.model, arguments.output);
    }
    const RepairReport report = [&] {
        Progress progress;
        const CancellationScope scope(&progress.control()->pause);
        options.comparison.onProgress = [&](std::string_view stage, double fraction) {
            progress.show(stage, fraction);
        };
        Repair result = repairModel(sides.a, sides.b.model, feeds, options);
        if (result.file && !arguments.output.empty()) {
            result.report.written = result.file->publish(arguments.output);
        }
        return std::move(result.report);
    }();
    if (arguments.json) {
        printJson(toJsonText(report));
    } else {
        printReport(report, arguments.verbose);
    }
    return report.outcome == RepairReport::Outcome::Missed ? Finding : Done;
}

}  // namespace graphstep::cli

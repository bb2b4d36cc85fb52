#include <algorithm>
#include <utility>

#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/loading.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/report/culprit_source.h"
#include "executors/diff/comparison.h"
#include "executors/opening.h"

namespace graphstep::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Without --verbose, a list shows this much.
constexpr std::size_t shortList = 8;

void printList(std::string_view title, Rows rows, bool isWhole) {
    if (rows.empty()) {
        return;
    }
    const std::size_t hidden = isWhole ? 0 : rows.size() - std::min(rows.size(), shortList);
    rows.resize(rows.size() - hidden);
    print();
    print(title);
    printTable(rows);
    if (hidden > 0) {
        print(text("  and {} more (--verbose)", groupedDigits(std::int64_t(hidden))));
    }
}

void printCulprits(const DiffReport& report, bool isVerbose) {
    Rows rows;
    for (const Culprit& culprit : report.culprits) {
        if (!isVerbose && rows.size() >= 4 * shortList) {
            rows.push_back({"", "", "and more (--verbose)"});
            break;
        }
        std::string number = report.culprits.size() > 1 ? std::to_string(&culprit - report.culprits.data() + 1) : "";
        if (!culprit.b.empty()) {
            rows.push_back({std::exchange(number, ""), "in B", join(culprit.b, ", ")});
        }
        if (!culprit.a.empty()) {
            rows.push_back({std::exchange(number, ""), "in A", join(culprit.a, ", ")});
        }
        if (const std::string source = pythonSourceOf(report, culprit); !source.empty()) {
            rows.push_back({number, "from", source});
        }
        if (report.culprits.size() > 1) {
            rows.push_back({number, "why", culprit.reason});
        }
        if (culprit.pair) {
            const TensorPair& pair = report.pairs[*culprit.pair];
            rows.push_back({"", "tensor",
                            text("{} {}: local error {} (tolerance {}), total {}", pair.a.tensor, pair.a.type,
                                 pair.local ? errorText(pair.local->relative) : "unknown", errorText(pair.tolerance),
                                 errorText(pair.total.relative))});
        }
    }
    printList(report.culprits.size() > 1 ? "Faults, in order" : "Fault", rows, true);
}

void printChanges(const DiffReport& report, bool isVerbose) {
    // Between formats every fusion is a change, so they are listed only on request or when no number speaks.
    const bool isListed = isVerbose || report.pairs.empty() ||
                          (report.a.model->dialect == report.b.model->dialect && report.verdict != Verdict::Match);
    std::vector<NodeChange> changes = report.changes;
    std::ranges::stable_sort(changes, {}, [](const NodeChange& change) {
        return std::pair(change.kind != NodeChange::Kind::Changed, change.kind != NodeChange::Kind::Added);
    });
    const auto count = [&](NodeChange::Kind kind) { return std::ranges::count(changes, kind, &NodeChange::kind); };
    const std::string title = text("Nodes: {} changed, {} added, {} removed", count(NodeChange::Kind::Changed),
                                   count(NodeChange::Kind::Added), count(NodeChange::Kind::Removed));
    Rows rows;
    for (const NodeChange& change : changes) {
        rows.push_back({std::string(name(change.kind)), change.op, change.a.empty() ? change.b : change.a,
                        join(change.details, "; ")});
    }
    if (isListed && !rows.empty()) {
        printList(title, rows, isVerbose);
    } else {
        print();
        print(title + (rows.empty() ? "" : " (--verbose lists them)"));
    }
}

void printCost(const DiffReport& report, bool isVerbose) {
    Rows rows{{"", "relative error", "largest difference", "cosine", "top-1 agreement"}};
    for (const OutputComparison& output : report.outputs) {
        rows.push_back({output.a, errorText(output.relativeError), text("{:.3g}", output.maxAbsError),
                        text("{:.6f}", output.cosine), output.top1Agreement ? percentText(*output.top1Agreement) : ""});
    }
    if (std::ranges::any_of(report.outputs, [](const OutputComparison& output) { return output.relativeError != 0; })) {
        printList("Outputs", rows, isVerbose);
    }
    rows = {{"effect", "local", "type", "region"}};
    for (const std::size_t index : report.precisionRanking) {
        const TensorPair& pair = report.pairs[index];
        rows.push_back({percentText(*pair.effect), text("{:.1f} dB", decibels(pair.local->relative)), pair.precision,
                        regionName(report.a.model ? pair.a : pair.b)});
    }
    if (rows.size() > 1) {
        printList("Regions whose rounding costs the outputs most (keep the first in a wider type)", rows, isVerbose);
    }
}

void printReport(const DiffReport& report, bool isVerbose) {
    print(text("{}: {}", name(report.verdict), report.summary));
    print(report.coverageText());
    for (const auto& [label, side] : {std::pair("A", &report.a), std::pair("B", &report.b)}) {
        if (!side->engine.empty()) {
            print(text("{} runs on {}", label, side->engine));
        }
    }
    printCulprits(report, isVerbose);

    printCost(report, isVerbose);

    Rows rows;
    if (isVerbose) {
        rows = {{"status", "total", "local", "paired by", "tensor of A", "tensor of B"}};
        for (const TensorPair& pair : report.pairs) {
            rows.push_back({std::string(name(pair.status)), errorText(pair.total.relative),
                            pair.local ? errorText(pair.local->relative) : "?", std::string(name(pair.matchedBy)),
                            pair.a.tensor, pair.b.tensor, describe(pair.a.frames), pair.note});
        }
        printList("Pairs", rows, true);
        rows.clear();
        for (const auto& [label, side] : {std::pair("A", &report.a), std::pair("B", &report.b)}) {
            std::ranges::for_each(side->coverage.unchecked,
                                  [&](const std::string& tensor) { rows.push_back({label, tensor}); });
        }
        printList("Unchecked tensors", rows, true);
    }
    if (report.a.model && report.b.model && report.b.model != report.a.model) {
        printChanges(report, isVerbose);
    }
}

/// Inputs may go by the names of either side.
Feeds feedsOf(const Model& a, const Counterpart& b, const FeedArguments& arguments) {
    try {
        return loadFeeds(a, arguments);
    } catch (const Error& error) {
        if (!b.model || error.kind() != ErrorKind::InvalidInput) {
            throw;
        }
        try {
            return loadFeeds(*b.model, arguments);
        } catch (const Error&) {
            throw Error(error.kind(), error.message(), error.place());
        }
    }
}

}  // namespace

ExitCode diff(const Arguments& arguments) {
    const OpenedSides sides = openSides(arguments.model, arguments.other, arguments.feeds.weights,
                                        arguments.otherWeights, arguments.feeds.signature);
    const ModelPointer a = modelToRun(sides.a, arguments);
    const Counterpart b{sides.b.path, sides.b.model ? modelToRun(sides.b.model, arguments) : nullptr};
    CompareOptions options{
        .map = arguments.map.empty() ? std::map<std::string, std::string>() : readTensorMap(arguments.map),
        .memoryBudget = arguments.feeds.memory,
        .outputs = arguments.outputs,
        .isReversed = sides.isReversed,
        .engineA = engineOf(sides.isReversed ? arguments.otherEngine : arguments.engine, arguments),
        .engineB = engineOf(sides.isReversed ? arguments.engine : arguments.otherEngine, arguments)};
    if (arguments.rtol || arguments.atol) {
        options.tolerance = {arguments.rtol.value_or(0), arguments.atol.value_or(0)};
    }
    const Feeds feeds = feedsOf(*a, b, arguments.feeds);
    requireSeparateOutputs({arguments.html});
    const std::shared_ptr<const DiffReport> report = [&] {
        Progress progress;
        const CancellationScope scope(&progress.control()->pause);
        options.onProgress = [&](std::string_view stage, double fraction) { progress.show(stage, fraction); };
        return Comparison(a, b, feeds, options).report();
    }();

    if (!arguments.html.empty()) {
        writeFile(arguments.html, toHtml(*report));
    }
    if (arguments.json) {
        printJson(toJsonText(*report));
    } else {
        printReport(*report, arguments.verbose);
        std::ranges::for_each(report->notes, printNote);
        for (const ComparedSide* side : {&report->a, &report->b}) {
            if (!side->synthetic.empty()) {
                printNote("generated values for " + join(side->synthetic, ", "));
            }
        }
    }
    return report->verdict == Verdict::Match ? Done : report->verdict == Verdict::Diverge ? Finding : NothingCompared;
}

}  // namespace graphstep::cli

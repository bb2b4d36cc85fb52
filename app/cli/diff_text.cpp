#include "app/cli/diff_text.h"

#include <algorithm>
#include <utility>

#include "app/cli/console.h"
#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/culprit_source.h"

namespace graphstep::cli {
namespace {

void printCulprits(const DiffReport& report, bool isVerbose) {
    constexpr std::size_t mostRows = 32;
    Rows rows;
    for (const Culprit& culprit : report.culprits) {
        if (!isVerbose && rows.size() >= mostRows) {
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

void printSearch(const DiffReport& report, bool isVerbose) {
    Rows rows;
    for (const ProbeRecord& probe : report.probing.probes) {
        const bool isValid = probe.outcome != ProbeRecord::Outcome::Invalid;
        rows.push_back({std::string(name(probe.outcome)), isValid ? errorText(probe.error) : "", probe.inputs});
    }
    for (const std::string& branch : report.probing.untakenBranches) {
        rows.push_back({"never ran", "", branch});
    }
    printList("Probes, with the error of the worst output", rows, isVerbose);
    if (!report.sampling) {
        return;
    }
    rows = {{"", "least error", "median", "most", "least cosine", "worst sample"}};
    for (const OutputSpread& spread : report.sampling->spreads) {
        rows.push_back({spread.output, errorText(spread.relativeError.least), errorText(spread.relativeError.median),
                        errorText(spread.relativeError.most), text("{:.6f}", spread.cosine.least), spread.worstSample});
    }
    printList("Spread over the samples", rows, isVerbose);
    rows = {{"", "relative error", "cosine", "top-1 agreement"}};
    for (const SampleRecord& sample : report.sampling->samples) {
        rows.push_back({sample.name, errorText(sample.relativeError), text("{:.6f}", sample.cosine),
                        sample.top1Agreement ? percentText(*sample.top1Agreement) : ""});
    }
    printList("Samples, the worst first", rows, isVerbose);
    printSkipped(report.sampling->skipped, isVerbose);
}

}  // namespace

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
    printSearch(report, isVerbose);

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
    std::ranges::for_each(report.notes, printNote);
    for (const ComparedSide* side : {&report.a, &report.b}) {
        if (constexpr std::size_t mostListed = 6; !side->synthetic.empty()) {
            printNote("generated values for " + firstFew(side->synthetic, mostListed));
        }
    }
}

}  // namespace graphstep::cli

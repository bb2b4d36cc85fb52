#include "executors/diff/verdict.h"

#include <algorithm>
#include <unordered_set>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/pass.h"

namespace graphstep::compare {
namespace {

Coverage coverageOf(const Model& model, const std::vector<TensorPair>& pairs, PairSide TensorPair::* side) {
    std::unordered_set<const void*> checked;
    for (const TensorPair& pair : pairs) {
        checked.insert(&(pair.*side).graph->value((pair.*side).value));
        checked.insert((pair.*side).nodes.begin(), (pair.*side).nodes.end());
    }
    Coverage coverage;
    for (const Graph* graph : allGraphs(model.graph)) {
        const std::vector<Role> roles = rolesOf(*graph);
        for (const Node& node : graph->nodes) {
            bool isData = false;
            for (const ValueId id : node.outputs) {
                if (id != noValue && roles[id] == Role::Data) {
                    isData = true;
                    ++coverage.tensors;
                    if (checked.contains(&graph->value(id))) {
                        ++coverage.pairedTensors;
                    } else {
                        coverage.unchecked.push_back(graph->value(id).name());
                    }
                }
            }
            coverage.nodes += isData ? 1 : 0;
            coverage.checkedNodes += isData && checked.contains(&node) ? 1 : 0;
        }
    }
    return coverage;
}

std::string culpritSummary(const DiffReport& report) {
    const Culprit& first = report.culprits.front();
    const std::vector<std::string>& nodes = first.b.empty() ? first.a : first.b;
    if (nodes.empty()) {
        return first.reason;
    }
    const std::span<const std::string> named = std::span(nodes).first(std::min<std::size_t>(nodes.size(), 4));
    const std::string where = first.pair && !report.pairs[*first.pair].b.frames.empty()
                                  ? " in " + describe(report.pairs[*first.pair].b.frames)
                                  : "";
    const std::size_t others = report.culprits.size() - 1;
    return text("B departs from A at {}{}{}: {}{}", join(named, ", "),
                nodes.size() > named.size() ? text(" and {} more", nodes.size() - named.size()) : "", where,
                first.reason,
                others > 0 ? text(" (and {} after it)", counted(std::int64_t(others), "more fault")) : "");
}

}  // namespace

void reachVerdict(DiffReport& report, const std::string& obstacle) {
    report.a.coverage = coverageOf(*report.a.model, report.pairs, &TensorPair::a);
    if (report.b.model) {
        report.b.coverage = coverageOf(*report.b.model, report.pairs, &TensorPair::b);
    }
    const TensorPair* worstOutput = nullptr;
    const TensorPair* drifted = nullptr;
    std::vector<std::string> unpairedOutputs;
    for (const TensorPair& pair : report.pairs) {
        // A dump need not hold the outputs, so any tensor that has drifted counts.
        if (pair.status != PairStatus::Match && (pair.isOutput || !report.b.model) &&
            (drifted == nullptr || pair.isOutput)) {
            drifted = &pair;
        }
        if (pair.isOutput && (worstOutput == nullptr || pair.total.relative > worstOutput->total.relative)) {
            worstOutput = &pair;
        }
    }
    const Graph& graph = report.a.model->graph;
    for (const ValueId id : graph.outputs) {
        if (id != noValue && std::ranges::none_of(report.pairs, [&](const TensorPair& pair) {
                return pair.isOutput && pair.a.value == id;
            })) {
            unpairedOutputs.push_back("'" + graph.value(id).name() + "'");
        }
    }
    const bool hasCompared = std::ranges::any_of(
        report.pairs, [](const TensorPair& pair) { return !pair.a.nodes.empty() || pair.isOutput; });
    const bool isGuesswork = !report.culprits.empty() && !report.b.synthetic.empty() &&
                             report.culprits.front().reason.find("is generated") != std::string::npos;

    report.verdict = Verdict::Inconclusive;
    if (isGuesswork) {
        report.summary = culpritSummary(report);
    } else if (!report.culprits.empty()) {
        report.verdict = Verdict::Diverge;
        report.summary = culpritSummary(report);
    } else if (drifted != nullptr) {
        report.verdict = Verdict::Diverge;
        const bool isAllIsolated = std::ranges::all_of(report.pairs, [](const TensorPair& pair) {
            return pair.status == PairStatus::Match || (pair.local && pair.local->relative <= pair.tolerance);
        });
        report.summary = text("'{}' differs by {}, {}", drifted->a.tensor, errorText(drifted->total.relative),
                              isAllIsolated ? "yet no region is wrong on its own: accumulated drift, no single culprit"
                                            : "and no single node could be shown to cause it");
    } else if (!obstacle.empty()) {
        report.summary = obstacle + (hasCompared ? "; what ran before that matches" : "");
    } else if (!hasCompared) {
        report.summary = "no computed tensor of A could be paired with one of B; name some with --map";
    } else if (worstOutput == nullptr && report.b.format != "dump") {
        report.summary = "the tensors that could be compared match, but no output is among them";
    } else {
        report.verdict = Verdict::Match;
        report.summary = worstOutput == nullptr ? "the tensors in B match A"
                         : worstOutput->total.relative == 0
                             ? "B matches A; the outputs are equal"
                             : "B matches A; the outputs differ by at most " + errorText(worstOutput->total.relative);
    }
    if (!obstacle.empty() && report.verdict == Verdict::Diverge && !report.summary.ends_with(obstacle)) {
        report.notes.push_back(obstacle);
    }
    if (!unpairedOutputs.empty() && hasCompared && obstacle.empty()) {
        report.notes.push_back("outputs of A that are unchecked: " + join(unpairedOutputs, ", "));
    }
}

}  // namespace graphstep::compare

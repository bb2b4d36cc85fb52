#include "executors/diff/conclusion.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "core/base/error.h"
#include "core/base/text.h"
#include "executors/diff/explain/summary.h"

namespace graphstep::diff {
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

void blamePrecision(Findings& findings, const policy::Decision& decision) {
    DiffReport& report = findings.report;
    report.pairs[findings.outputPairs[decision.output]].status = PairStatus::Inherited;
    if (std::optional<Culprit>& site = findings.costliestSite) {
        site->reason = text("rounding ruins an output, and most of all here: {}. {}", site->reason,
                            describeRuin(findings.evidence.outputs[decision.output], *decision.ruin));
        report.pairs[*site->pair].status = PairStatus::Culprit;
        report.culprits.push_back(*site);
    }
}

void exchangeSides(DiffReport& report) {
    std::swap(report.a, report.b);
    std::ranges::for_each(report.pairs, [](TensorPair& pair) { std::swap(pair.a, pair.b); });
    std::ranges::for_each(report.culprits, [](Culprit& culprit) { std::swap(culprit.a, culprit.b); });
    std::ranges::for_each(report.outputs, [](OutputComparison& output) { std::swap(output.a, output.b); });
}

}  // namespace

void conclude(Findings& findings, bool isReversed) {
    DiffReport& report = findings.report;
    Evidence& evidence = findings.evidence;
    report.a.coverage = coverageOf(*report.a.model, report.pairs, &TensorPair::a);
    if (report.b.model) {
        report.b.coverage = coverageOf(*report.b.model, report.pairs, &TensorPair::b);
    }
    std::ranges::transform(report.culprits, std::back_inserter(evidence.findings), &Culprit::cause);
    const policy::Decision decision = policy::decide(evidence);
    report.verdict = decision.verdict;
    report.cause = decision.cause;
    if (decision.ground == policy::Ground::Ruined) {
        blamePrecision(findings, decision);
    }
    if (const auto change = std::ranges::find_if(report.changes, &NodeChange::altersCurve);
        change != report.changes.end() && decision.verdict == Verdict::Match) {
        findings.scope.push_back(text("these inputs do not show a change at {}: {}", change->b, change->details[0]));
    }
    if (isReversed) {
        exchangeSides(report);
    }
    report.summary = summaryOf(decision, findings);
    report.isLossy = decision.verdict == Verdict::Match && isLossy(findings);
    report.scope = join(findings.scope, "; ");

    // What did not decide the verdict is still said.
    std::vector<std::string> unsaid = evidence.untested;
    unsaid.push_back(evidence.obstacle);
    std::ranges::copy_if(unsaid, std::back_inserter(report.notes), [&](const std::string& sentence) {
        return report.summary.find(sentence) == std::string::npos;
    });
}

}  // namespace graphstep::diff

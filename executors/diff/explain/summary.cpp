#include "executors/diff/explain/summary.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/report/culprit_source.h"

namespace graphstep::diff {
namespace {

using policy::Ground;
using policy::Ruin;

std::string culpritSummary(const DiffReport& report) {
    const Culprit& first = report.culprits.front();
    const std::size_t others = report.culprits.size() - 1;
    const std::string more = others > 0 ? text(" (and {} after it)", counted(std::int64_t(others), "more fault")) : "";
    const std::vector<std::string>& nodes = first.b.empty() ? first.a : first.b;
    if (nodes.empty() || (first.cause == Cause::Interface && first.b.empty())) {
        return first.reason + more;
    }
    const std::string where = first.pair && !report.pairs[*first.pair].b.frames.empty()
                                  ? " in " + describe(report.pairs[*first.pair].b.frames)
                                  : "";
    const std::string source = pythonSourceOf(report, first);
    return text("B departs from A at {}{}{}: {}{}", firstFew(nodes, 4), where,
                source.empty() ? "" : " (" + source + ")", first.reason, more);
}

const OutputEvidence* discreteOutput(const Findings& findings, const std::string& name) {
    const auto found = std::ranges::find(findings.evidence.outputs, name, &OutputEvidence::name);
    return found != findings.evidence.outputs.end() && found->isDiscrete && !found->difference.sizesDiffer ? &*found
                                                                                                           : nullptr;
}

/// What a match costs comes first, so that a lossy copy is not taken for an exact one.
std::string matchSummary(const Findings& findings) {
    const DiffReport& report = findings.report;
    if (report.outputs.empty()) {
        return "the tensors in the dump match, though none is an output";
    }
    const OutputComparison& worst = *std::ranges::max_element(report.outputs, {}, &OutputComparison::relativeError);
    if (worst.relativeError == 0) {
        return "B matches A; the outputs are equal";
    }

    const std::string subject = report.outputs.size() > 1 ? text("the worst output, '{}',", worst.a) : "the output";
    // Class ids are not quantities, so their distance means nothing.
    if (const OutputEvidence* ids = discreteOutput(findings, worst.a)) {
        return text("B is a lossy copy of A: {} differs in {} of its {}", subject,
                    groupedDigits(ids->difference.unequal), counted(ids->difference.count, "element"));
    }
    if (!isLossy(findings)) {
        return text("B matches A; {} has a relative error of {}", subject, errorText(worst.relativeError));
    }
    std::string cost = text("B is a lossy copy of A: {} has a relative error of {}, a cosine of {:.4f}", subject,
                            errorText(worst.relativeError), worst.cosine);
    const auto deciding = std::ranges::min_element(
        report.outputs, {}, [](const OutputComparison& output) { return output.top1Agreement.value_or(2); });
    // The scores that noise gets are nearly tied, so their winner says nothing.
    if (findings.evidence.hasMadeUpInputs) {
        cost += " on generated inputs";
    } else if (deciding->top1Agreement) {
        cost += text(" and {}{} top-1 agreement", &*deciding == &worst ? "" : text("'{}' has ", deciding->a),
                     percentText(*deciding->top1Agreement));
    }
    return cost + costliestLayersText(report);
}

std::string groundSummary(const policy::Decision& decision, const Findings& findings) {
    const Evidence& evidence = findings.evidence;
    const DiffReport& report = findings.report;
    switch (decision.ground) {
        case Ground::GeneratedWeight:
        case Ground::Culprit:
            return culpritSummary(report);
        case Ground::Stopped:
            return evidence.obstacle + (evidence.hasCompared ? "; what ran before that matches" : "");
        case Ground::NothingCompared:
            return evidence.untested.empty()
                       ? "no computed tensor of A could be paired with one of B; name some with --map"
                       : evidence.untested.front();
        case Ground::Random:
        case Ground::Untested:
            return evidence.untested.front() +
                   (evidence.untested.size() > 1 ? text(" (and {} more)", evidence.untested.size() - 1) : "") +
                   "; the rest matches";
        case Ground::RuinedOnMadeUpInputs:
            return text(
                "no node is wrong, but on generated inputs {}. Only real inputs can judge a quantised model; feed "
                "some",
                describeRuin(evidence.outputs[decision.output], *decision.ruin));
        case Ground::Ruined:
            return report.culprits.empty()
                       ? describeRuin(evidence.outputs[decision.output], *decision.ruin) +
                             ", yet no region is wrong on its own: accumulated drift, no single culprit"
                       : culpritSummary(report);
        case Ground::NoOutputs:
            return "the tensors that could be compared match, but no output is among them";
        case Ground::NotFinite: {
            const OutputEvidence& output = evidence.outputs[decision.output];
            return output.sharedNans > 0
                       ? text(
                             "the output '{}' holds {} on both sides, which hide whatever differs; run --break-on nan "
                             "finds the first",
                             output.name, counted(output.sharedNans, "NaN"))
                       : text("the output '{}' is infinite on both sides, which hides whatever differs", output.name);
        }
        case Ground::Sound:
            return matchSummary(findings);
    }
    return {};
}

}  // namespace

std::string describeRuin(const OutputEvidence& output, const Ruin& ruin) {
    const Difference& difference = output.difference;
    switch (ruin.kind) {
        case Ruin::Kind::Tolerance:
            return text("{} of '{}' are outside the tolerance",
                        counted(difference.outside + difference.nonFinite, "element"), output.name);
        case Ruin::Kind::Whole:
            if (!std::isfinite(difference.relative)) {
                return difference.sizesDiffer ? text("'{}' has another size", output.name)
                                              : text("'{}' is NaN or infinite on one side only, in {}", output.name,
                                                     counted(difference.nonFinite, "element"));
            }
            return text("'{}' has a relative error of {} and a cosine of {:.3f}", output.name,
                        errorText(difference.relative), difference.cosine);
        case Ruin::Kind::Centred:
            return text("'{}' has a relative error of {} once the offset that its values share is taken out",
                        output.name, errorText(output.centredError));
        case Ruin::Kind::Slices: {
            std::vector<std::string> indices;
            std::ranges::for_each(ruin.slices, [&](std::int64_t i) { indices.push_back(std::to_string(i)); });
            return text("'{}' is lost at {} {} of axis {}", output.name, indices.size() > 1 ? "indices" : "index",
                        firstFew(indices, 4), ruin.axis);
        }
        case Ruin::Kind::Choices:
            return text("'{}' has {} top-1 agreement, and its scores diverge by {:.2f} nats", output.name,
                        percentText(output.choices->agreement), output.choices->divergence);
        case Ruin::Kind::Discrete:
            return difference.sizesDiffer ? text("'{}' has another size", output.name)
                                          : text("{} of the {} of '{}' differ", groupedDigits(difference.unequal),
                                                 counted(difference.count, "element"), output.name);
    }
    return {};
}

bool isLossy(const Findings& findings) {
    const auto worst = std::ranges::max_element(findings.report.outputs, {}, &OutputComparison::relativeError);
    const auto isCoarse = [](const OutputEvidence& output) { return output.coarseness != Coarseness::Wide; };
    return worst != findings.report.outputs.end() && worst->relativeError != 0 &&
           (discreteOutput(findings, worst->a) != nullptr || std::ranges::any_of(findings.evidence.outputs, isCoarse));
}

std::string summaryOf(const policy::Decision& decision, const Findings& findings) {
    std::vector<std::string> parts{groundSummary(decision, findings)};
    std::ranges::copy(findings.scope, std::back_inserter(parts));
    std::ranges::copy(findings.adjustments, std::back_inserter(parts));
    return join(parts, "; ");
}

}  // namespace graphstep::diff

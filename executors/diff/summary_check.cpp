#include "executors/diff/summary_check.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "executors/diff/evidence/rounding_sites.h"
#include "executors/diff/policy/outputs.h"

namespace graphstep::diff {
namespace {

/// The least relative error that the two values can have.
double leastError(const ValueSummary& a, const ValueSummary& b) {
    if (elementCount(a.shape) != elementCount(b.shape) ||
        (a.stats && b.stats && (a.stats->nan != b.stats->nan || a.stats->inf != b.stats->inf))) {
        return std::numeric_limits<double>::infinity();
    }
    if (!a.stats || !b.stats) {
        return 1;  // Strings have nothing but their hash.
    }
    const double gap = std::hypot(a.stats->mean - b.stats->mean, a.stats->deviation - b.stats->deviation);
    const double extremes = std::max(std::abs(a.stats->min - b.stats->min), std::abs(a.stats->max - b.stats->max));
    const double size =
        std::max(std::hypot(a.stats->mean, a.stats->deviation), std::hypot(b.stats->mean, b.stats->deviation));
    return size > 0 ? std::max(gap, extremes / std::sqrt(double(a.stats->count))) / size : 0;
}

class SummaryCheck {
public:
    explicit SummaryCheck(Findings& findings) : findings_(findings) {}

    void check(const Pass& a, const Pass& b, bool isFedAlike) {
        const Graph& graph = *a.graph;
        std::vector<bool> isEqual(graph.values.size(), isFedAlike);
        for (const ValueId id : graph.inputs) {
            if (a.frames.empty() && !compare(a, b, id, true).value_or(true)) {
                fail(
                    ErrorKind::InvalidInput,
                    "the trace was made with another value of the input '{}'; feed the same inputs, or the same --seed",
                    graph.value(id).name());
            }
        }
        for (const Node& node : graph.nodes) {
            const bool readsEqual = std::ranges::all_of(
                node.dependencies(), [&](ValueId input) { return isEqual[input] || a.roles[input] == Role::Stored; });
            const std::size_t differing = differing_;
            checkBodies(a, b, node, readsEqual);
            for (const ValueId id : node.outputs) {
                if (id != noValue && a.roles[id] != Role::Stored) {
                    isEqual[id] = compare(a, b, id, readsEqual && differing == differing_).value_or(false);
                }
            }
        }
    }

    void finish() const {
        if (!unproven_.empty()) {
            findings_.evidence.untested.push_back(text(
                "the hash of '{}'{} differs in the trace, and its statistics cannot say by how much; save the trace "
                "with --trace-tensors",
                unproven_.front(), unproven_.size() > 1 ? text(" and of {} more", unproven_.size() - 1) : ""));
        }
    }

private:
    void checkBodies(const Pass& a, const Pass& b, const Node& node, bool readsEqual) {
        const std::size_t differing = differing_;
        for (const Body& body : node.bodies) {
            Pass innerA = a.inside(node, body);
            Pass innerB = b.inside(node, body);
            const Passes passes = a.recording->passes(node, body, a.frames);
            for (std::size_t i = 0; i < passes.count; ++i) {
                throwIfCancelled();
                innerA.frames = innerB.frames = passes[i];
                check(innerA, innerB, readsEqual && differing == differing_);
            }
        }
    }

    /// Whether the hashes are equal. None if a side lacks the tensor.
    std::optional<bool> compare(const Pass& a, const Pass& b, ValueId id, bool isFedAlike) {
        const std::shared_ptr<const ValueSummary> first = a.summary(id);
        const std::shared_ptr<const ValueSummary> second = b.summary(id);
        if (!first || !second) {
            return std::nullopt;
        }
        const bool isEqual = first->hash == second->hash;
        differing_ += isEqual ? 0 : 1;
        const Precision precision{.activations = isFloat(second->dtype) && bitWidth(second->dtype) < 32 ? second->dtype
                                                                                                        : DType::F32};
        const Difference total{.relative = isEqual ? 0 : leastError(*first, *second)};
        const std::string name = a.label(id);
        if (!isEqual && total.relative <= policy::driftLimit(precision.coarseness())) {
            unproven_.push_back(name);
            return false;
        }
        const Node* node = a.producer(id);
        const PairStatus status = isEqual      ? PairStatus::Match
                                  : isFedAlike ? PairStatus::Culprit
                                               : PairStatus::Inherited;
        const bool isOutput = a.frames.empty() && std::ranges::count(a.graph->outputs, id) > 0;
        DiffReport& report = findings_.report;
        if (a.frames.empty() || status == PairStatus::Culprit) {
            report.pairs.push_back(
                {.a = {a.graph, id, name, describe(*first), a.frames, a.recording->step(a.graph->value(id), a.frames),
                       Nodes(node != nullptr ? 1 : 0, node)},
                 .b = {a.graph, id, b.label(id), describe(*second), b.frames},
                 .matchedBy = node != nullptr ? MatchedBy::Name : MatchedBy::Input,
                 .status = status,
                 .total = total,
                 .local = isFedAlike ? std::optional(total) : std::nullopt,
                 .precision = precision.label(),
                 .isOutput = isOutput});
        }
        findings_.evidence.hasCompared |= node != nullptr;
        if (isOutput) {
            const bool hasNumbers = first->stats && first->stats->count > 0;
            findings_.evidence.lacksOutputs = false;
            findings_.evidence.outputs.push_back(
                {.name = name,
                 .coarseness = precision.coarseness(),
                 .difference = total,
                 .sharedNans = hasNumbers ? first->stats->nan : 0,
                 .hasNoFiniteValue = hasNumbers && first->stats->inf == first->stats->count});
            findings_.outputPairs.push_back(report.pairs.size() - 1);
            report.outputs.push_back(
                {name, name, total.relative, isEqual ? 0 : std::nan(""), isEqual ? 1 : std::nan("")});
        }
        if (status == PairStatus::Culprit && node != nullptr) {
            report.culprits.push_back(
                {report.pairs.size() - 1,
                 {node->name},
                 {name},
                 "its inputs have the same hashes in the trace, and its result has other statistics"});
        } else if (status == PairStatus::Inherited && report.culprits.empty()) {
            report.culprits.push_back(
                {.a = {node->name},
                 .b = {name},
                 .reason = text("its result has other statistics in the trace{}",
                                unproven_.empty() ? "" : text(", and hashes differ from '{}' on", unproven_.front()))});
        }
        return isEqual;
    }

    Findings& findings_;
    std::vector<std::string> unproven_;
    std::size_t differing_ = 0;
};

}  // namespace

void judgeBySummaries(const Pass& a, const Pass& b, Findings& findings) {
    findings.evidence.lacksOutputs = true;
    SummaryCheck check(findings);
    check.check(a, b, true);
    check.finish();
    findings.report.notes.emplace_back(
        "the trace holds no tensors, so only hashes and statistics are compared and errors are lower bounds");
}

}  // namespace graphstep::diff

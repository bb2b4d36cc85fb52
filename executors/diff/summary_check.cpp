#include "executors/diff/summary_check.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/base/error.h"
#include "executors/diff/precision.h"

namespace graphstep::compare {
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

}  // namespace

void judgeBySummaries(const Pass& a, const Pass& b, DiffReport& report) {
    const Graph& graph = *a.graph;
    std::vector<bool> isEqual(graph.values.size());
    std::vector<ValueId> order = graph.inputs;
    for (const Node& node : graph.nodes) {
        std::ranges::copy_if(node.outputs, std::back_inserter(order),
                             [&](ValueId id) { return id != noValue && a.roles[id] != Role::Stored; });
    }
    for (const ValueId id : order) {
        const std::shared_ptr<const ValueSummary> first = a.summary(id);
        const std::shared_ptr<const ValueSummary> second = b.summary(id);
        if (!first || !second) {
            continue;
        }
        const Node* node = a.producer(id);
        isEqual[id] = first->hash == second->hash;
        if (node == nullptr && !isEqual[id]) {
            fail(ErrorKind::InvalidInput,
                 "the trace was made with another value of the input '{}'; feed the same inputs, or the same --seed",
                 graph.value(id).name());
        }
        const Precision precision{.activations = isFloat(second->dtype) && bitWidth(second->dtype) < 32 ? second->dtype
                                                                                                        : DType::F32};
        const Difference total{.relative = isEqual[id] ? 0 : leastError(*first, *second)};
        if (!isEqual[id] && total.relative <= precision.driftTolerance()) {
            continue;
        }
        const bool isFedAlike = node == nullptr || std::ranges::all_of(node->dependencies(), [&](ValueId input) {
                                    return isEqual[input] || a.roles[input] == Role::Stored;
                                });
        const PairStatus status = isEqual[id]  ? PairStatus::Match
                                  : isFedAlike ? PairStatus::Culprit
                                               : PairStatus::Inherited;
        const std::string& name = graph.value(id).name();
        report.pairs.push_back({.a = {&graph,
                                      id,
                                      name,
                                      describe(*first),
                                      {},
                                      a.recording->step(graph.value(id), {}),
                                      std::vector(node != nullptr ? 1 : 0, node)},
                                .b = {&graph, id, name, describe(*second)},
                                .matchedBy = node != nullptr ? MatchedBy::Name : MatchedBy::Input,
                                .status = status,
                                .total = total,
                                .local = isFedAlike ? std::optional(total) : std::nullopt,
                                .precision = precision.label(),
                                .isOutput = std::ranges::count(graph.outputs, id) > 0});
        if (status == PairStatus::Culprit) {
            report.culprits.push_back(
                {report.pairs.size() - 1,
                 {node->name},
                 {name},
                 "its inputs have the same hashes in the trace, and its result has other statistics"});
        }
    }
    report.notes.emplace_back(
        "the trace holds no tensors, so only hashes and statistics are compared and errors are lower bounds; save it "
        "with --trace-tensors");
}

}  // namespace graphstep::compare

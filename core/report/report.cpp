#include "core/report/report.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

std::string_view name(Verdict verdict) {
    return std::array{"match", "diverge", "inconclusive"}[std::size_t(verdict)];
}

std::string_view name(PairStatus status) {
    return std::array{"match", "culprit", "inherited"}[std::size_t(status)];
}

std::string_view name(MatchedBy how) {
    return std::array{"map", "input", "output", "name", "structure", "values"}[std::size_t(how)];
}

std::string_view name(NodeChange::Kind kind) {
    return std::array{"removed", "added", "changed"}[std::size_t(kind)];
}

std::string DiffReport::coverageText() const {
    const auto of = [](std::int64_t part, std::int64_t whole) {
        return groupedDigits(part) + " of " + groupedDigits(whole);
    };
    const std::string inB = b.model ? text("{} in B", of(b.coverage.checkedNodes, b.coverage.nodes))
                                    : text("using {} in B", of(b.coverage.pairedTensors, b.coverage.tensors));
    return text("Compared {} tensors of A, covering {} nodes in A and {}",
                of(a.coverage.pairedTensors, a.coverage.tensors), of(a.coverage.checkedNodes, a.coverage.nodes), inB);
}

std::vector<std::size_t> DiffReport::precisionRanking() const {
    std::vector<std::size_t> ranked;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
        if (pairs[i].precision != "f32" && pairs[i].local && pairs[i].local->relative > 0) {
            ranked.push_back(i);
        }
    }
    std::ranges::stable_sort(ranked, std::greater(), [this](std::size_t i) { return pairs[i].local->relative; });
    // A region in a loop is ranked by its worst iteration.
    std::set<std::pair<const Graph*, ValueId>> seen;
    std::erase_if(ranked, [&](std::size_t i) { return !seen.emplace(pairs[i].a.graph, pairs[i].a.value).second; });
    return ranked;
}

std::string regionName(const PairSide& side) {
    // The node with the largest weight is the layer; what follows it is a bias, an activation or a quantiser.
    const Node* best = nullptr;
    std::int64_t largest = -1;
    for (const Node* node : side.nodes) {
        std::int64_t size = 0;
        for (ValueId id : node->inputs) {
            const NodeId unpacker = id != noValue ? side.graph->value(id).producer : noNode;
            if (unpacker != noNode && !side.graph->value(id).weight && !side.graph->nodes[unpacker].inputs.empty()) {
                id = side.graph->nodes[unpacker].inputs[0];
            }
            size = std::max(size,
                            id != noValue && side.graph->value(id).weight ? side.graph->value(id).weight->size() : 0);
        }
        if (size >= largest) {
            best = node;
            largest = size;
        }
    }
    return best != nullptr ? best->name : side.tensor;
}

std::string errorText(double relativeError) {
    return relativeError == 0 ? "0" : std::isfinite(relativeError) ? text("{:.1e}", relativeError) : "inf";
}

}  // namespace graphstep

#include "executors/repair/weight_shares.h"

#include <algorithm>
#include <set>

namespace graphstep::repair {
namespace {

DType storedType(const ValueInfo& value) {
    return value.widenedFrom != DType::Unknown ? value.widenedFrom : value.weight->dtype();
}

/// A body's copy of an outer weight is not one more.
template <typename Visit>
void forEachWeight(const Graph& graph, const Visit& visit) {
    for (const Graph* each : allGraphs(graph)) {
        for (ValueId id = 0; id < std::ssize(each->values); ++id) {
            if (each->value(id).weight && std::ranges::count(each->captures, id) == 0) {
                visit(each->value(id));
            }
        }
    }
}

}  // namespace

WeightShares::WeightShares(const Seams& seams) {
    const Splice whole = spliceToMeasure(seams, Choice(seams.all.size()));
    areNarrow_ = std::ranges::any_of(seams.all, &Seam::isNarrow) && keptIn(whole) > 0;
    total_ = std::max(1.0, keptIn(whole));
    const Graph& graph = seams.b.graph;
    for (const Seam& seam : seams.all) {
        double elements = 0;
        std::ranges::for_each(seam.regionB.nodes, [&](NodeId id) { elements += inBodiesOf(graph.nodes[id]); });
        std::set<ValueId> seen;
        for (std::vector<ValueId> waiting = seam.regionB.stored; !waiting.empty();) {
            const ValueId id = waiting.back();
            const ValueInfo& value = graph.value(id);
            waiting.pop_back();
            if (!seen.insert(id).second) {
                continue;
            }
            if (value.weight) {
                elements += counted(value);
            } else if (value.producer != noNode) {
                std::ranges::copy(graph.nodes[value.producer].dependencies(), std::back_inserter(waiting));
            }
        }
        regions_.push_back(elements / total_);
    }
}

double WeightShares::counted(const ValueInfo& value) const {
    const DType type = storedType(value);
    // A lone number is a zero point or a constant, and widening it costs nothing worth telling.
    const bool isNarrow = bitWidth(type) <= 16 && type != DType::Bool && value.weight->size() > 1;
    return !areNarrow_ || isNarrow ? double(value.weight->size()) : 0;
}

double WeightShares::inBodiesOf(const Node& node) const {
    double elements = 0;
    for (const Body& body : node.bodies) {
        forEachWeight(*body.graph, [&](const ValueInfo& value) { elements += counted(value); });
    }
    return elements;
}

double WeightShares::keptIn(const Splice& splice) const {
    double elements = 0;
    for (const Splice::Origin& origin : splice.origins) {
        elements += origin.value != nullptr && !origin.isOfA && origin.value->weight ? counted(*origin.value) : 0;
    }
    for (const Node& node : splice.graph.nodes) {
        const bool isOfA =
            std::ranges::any_of(node.outputs, [&](ValueId id) { return id != noValue && splice.origins[id].isOfA; });
        elements += isOfA ? 0 : inBodiesOf(node);
    }
    return elements;
}

double WeightShares::widenedIn(const Splice& splice) const {
    return total_ > 1 ? std::max(0.0, 1 - keptIn(splice) / total_) : 0;
}

std::int64_t weightBytesOf(const Graph& graph) {
    std::int64_t bits = 0;
    forEachWeight(graph, [&](const ValueInfo& value) {
        bits += value.weight->size() * (storedType(value) == DType::Bool ? 8 : bitWidth(storedType(value)));
    });
    return bits / 8;
}

}  // namespace graphstep::repair

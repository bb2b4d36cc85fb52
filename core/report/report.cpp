#include "core/report/report.h"

#include <algorithm>
#include <cmath>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {

std::string_view name(Verdict verdict) {
    switch (verdict) {
        case Verdict::Match:
            return "match";
        case Verdict::Diverge:
            return "diverge";
        case Verdict::Inconclusive:
            return "inconclusive";
    }
    return {};
}

std::string_view name(Cause cause) {
    switch (cause) {
        case Cause::Fault:
            return "fault";
        case Cause::Precision:
            return "precision";
        case Cause::Interface:
            return "interface";
        case Cause::Engine:
            return "engine";
    }
    return {};
}

std::string_view name(PairStatus status) {
    switch (status) {
        case PairStatus::Match:
            return "match";
        case PairStatus::Culprit:
            return "culprit";
        case PairStatus::Inherited:
            return "inherited";
    }
    return {};
}

std::string_view name(MatchedBy how) {
    switch (how) {
        case MatchedBy::Map:
            return "map";
        case MatchedBy::Input:
            return "input";
        case MatchedBy::Output:
            return "output";
        case MatchedBy::Name:
            return "name";
        case MatchedBy::Structure:
            return "structure";
        case MatchedBy::Values:
            return "values";
    }
    return {};
}

std::string_view name(NodeChange::Kind kind) {
    switch (kind) {
        case NodeChange::Kind::Removed:
            return "removed";
        case NodeChange::Kind::Added:
            return "added";
        case NodeChange::Kind::Changed:
            return "changed";
    }
    return {};
}

std::string DiffReport::coverageText() const {
    const auto covered = [](const ComparedSide& side) {
        const Coverage& coverage = side.coverage;
        return side.model
                   ? text("{} of {}", groupedDigits(coverage.checkedNodes), counted(coverage.nodes, "node"))
                   : text("{} of {}", groupedDigits(coverage.pairedTensors), counted(coverage.tensors, "tensor"));
    };
    const std::int64_t unchecked = std::ssize(a.coverage.unchecked) + std::ssize(b.coverage.unchecked);
    return text("Compared {}, covering {} in A and {} in B; {} unchecked", counted(std::ssize(pairs), "pair"),
                covered(a), covered(b), counted(unchecked, "tensor") + (unchecked == 1 ? " is" : " are"));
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

std::string costliestLayersText(const DiffReport& report) {
    std::vector<std::string> layers;
    for (const std::size_t pair :
         std::span(report.precisionRanking).first(std::min<std::size_t>(report.precisionRanking.size(), 3))) {
        layers.push_back(regionName(report.a.model ? report.pairs[pair].a : report.pairs[pair].b));
    }
    return layers.empty() ? "" : "; most is lost at " + join(layers, ", ");
}

std::string firstFew(const std::vector<std::string>& names, std::size_t most) {
    const std::span<const std::string> named = std::span(names).first(std::min(names.size(), most));
    return join(named, ", ") + (names.size() > most ? text(" and {} more", names.size() - most) : "");
}

std::string percentText(double share) {
    return share >= 0.1 ? text("{:.0f}%", 100 * share) : text("{:.2g}%", 100 * share);
}

std::string errorText(double relativeError) {
    return relativeError == 0 ? "0" : std::isfinite(relativeError) ? text("{:.1e}", relativeError) : "inf";
}

}  // namespace graphstep

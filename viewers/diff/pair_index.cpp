#include "viewers/diff/pair_index.h"

#include <algorithm>
#include <cmath>

namespace graphstep {

DiffStatus diffStatus(PairStatus status) {
    return status == PairStatus::Match     ? DiffStatus::Match
           : status == PairStatus::Culprit ? DiffStatus::Culprit
                                           : DiffStatus::Inherited;
}

std::vector<std::size_t> costliestPairs(const DiffReport& report) {
    constexpr std::size_t mostPairs = 3;
    std::vector<std::size_t> pairs = report.precisionRanking;
    pairs.resize(std::min(pairs.size(), mostPairs));
    std::ranges::stable_sort(pairs, std::greater(), [&](std::size_t pair) { return report.pairs[pair].effect; });
    return pairs;
}

PairIndex::PairIndex(ReportPointer report) : report_(std::move(report)) {
    for (const Culprit& culprit : report_->culprits) {
        if (culprit.pair) {
            culprits_[*culprit.pair] = &culprit;
        }
    }
    for (std::size_t index = 0; index < report_->pairs.size(); ++index) {
        add(SideA, index);
        add(SideB, index);
    }
    for (const Culprit& culprit : report_->culprits) {
        for (const std::string& node : culprit.a) {
            colours_[SideA][node].status = DiffStatus::Culprit;
        }
        for (const std::string& node : culprit.b) {
            colours_[SideB][node].status = DiffStatus::Culprit;
        }
    }
    for (const NodeChange& change : report_->changes) {
        changedInto_[SideA][change.a] = change.b;
        changedInto_[SideB][change.b] = change.a;
    }
}

void PairIndex::add(Side side, std::size_t index) {
    const TensorPair& pair = report_->pairs[index];
    const PairSide& own = sideOf(pair, side);
    const auto keepWorse = [&](auto& pairs, const auto& key) {
        std::size_t& kept = pairs.try_emplace(key, index).first->second;
        kept = diffStatus(pair.status) > diffStatus(report_->pairs[kept].status) ? index : kept;
    };
    keepWorse(byValue_[side], &own.graph->value(own.value));
    // Where the blame is narrowed to some nodes of the region, those before them are unknown and those after inherit.
    const std::vector<std::string>& guilty = blamed(side, index);
    DiffStatus status = guilty.empty() ? diffStatus(pair.status) : DiffStatus::Unchecked;
    const std::string layer = pair.effect ? regionName(own) : "";
    for (const Node* node : own.nodes) {
        keepWorse(byNode_[side], node->name);
        status = std::ranges::count(guilty, node->name) > 0 ? DiffStatus::Inherited : status;
        NodeComparison& colour = colours_[side].try_emplace(node->name, NodeComparison{status}).first->second;
        colour.status = std::max(colour.status, status);
        colour.error = std::fmax(colour.error, pair.local.value_or(pair.total).relative);
        colour.effect = std::fmax(colour.effect, node->name == layer ? pair.effect.value_or(NAN) : NAN);
    }
}

const std::vector<std::string>& PairIndex::blamed(Side side, std::size_t pair) const {
    static const std::vector<std::string> none;
    const auto culprit = culprits_.find(pair);
    return culprit == culprits_.end() ? none : side == SideA ? culprit->second->a : culprit->second->b;
}

std::optional<std::size_t> PairIndex::pairOf(Side side, const GraphSelection& target) const {
    NodeId node = target.node;
    if (target.isValue()) {
        const ValueInfo& info = target.graph->value(target.value);
        if (const auto found = byValue_[side].find(&info); found != byValue_[side].end()) {
            return found->second;
        }
        node = info.producer;
        // A weight is checked with the node that uses it.
        for (const ValueInfo* stored = &info; !stored->consumers.empty() &&
                                              (node == noNode || target.graph->nodes[node].isConstant) &&
                                              stored->consumers.front() > node;) {
            node = stored->consumers.front();
            const ValueId output = target.graph->nodes[node].output(0);
            stored = output != noValue ? &target.graph->value(output) : stored;
        }
    }
    const auto found = node != noNode ? byNode_[side].find(target.graph->nodes[node].name) : byNode_[side].end();
    return found != byNode_[side].end() ? std::optional(found->second) : std::nullopt;
}

GraphSelection PairIndex::subjectOf(Side side, std::size_t pair) const {
    const PairSide& own = sideOf(report_->pairs[pair], side);
    const std::vector<std::string>& guilty = blamed(side, pair);
    const auto first = std::ranges::find_first_of(own.graph->nodes, guilty, {}, &Node::name);
    const NodeId node = first != own.graph->nodes.end() ? NodeId(first - own.graph->nodes.begin())
                                                        : own.graph->value(own.value).producer;
    return node != noNode ? GraphSelection::ofNode(own.graph, node) : GraphSelection::ofValue(own.graph, own.value);
}

std::string PairIndex::partnerOf(Side side, const std::string& node) const {
    if (const auto changed = changedInto_[side].find(node);
        changed != changedInto_[side].end() && !changed->second.empty()) {
        return changed->second;
    }
    if (const auto pair = byNode_[side].find(node); pair != byNode_[side].end()) {
        const GraphSelection subject = subjectOf(opposite(side), pair->second);
        return subject.isNode() ? subject.graph->nodes[subject.node].name : std::string();
    }
    // A node that is neither paired nor changed has a namesake.
    return changedInto_[side].contains(node) ? std::string() : node;
}

}  // namespace graphstep

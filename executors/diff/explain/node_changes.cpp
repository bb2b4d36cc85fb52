#include "executors/diff/explain/node_changes.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/base/error.h"
#include "core/graph/settings.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"
#include "executors/diff/explain/reason.h"
#include "executors/diff/pairing/anchors.h"
#include "executors/diff/pairing/line_up.h"

namespace graphstep::diff {
namespace {

/// Quantisers are left out: each pair says what its region rounds to.
std::vector<NodeLocation> workingNodes(const Model& model) {
    std::vector<NodeLocation> nodes;
    for (const Graph* graph : allGraphs(model.graph)) {
        for (const Node& node : graph->nodes) {
            if (!node.isConstant && !onlyRounds(node)) {
                nodes.push_back({graph, &node});
            }
        }
    }
    return nodes;
}

/// Only small weights are read: they are the axes, shapes and scalars that act as settings.
Value smallWeight(const Graph& graph, ValueId id) {
    const Weight* weight = id != noValue ? graph.value(id).weight.get() : nullptr;
    return weight != nullptr && weight->size() <= 8 && weight->availability() == Weight::Availability::Stored
               ? Value(weight->load())
               : Value();
}

std::string operandText(const Graph& graph, ValueId id) {
    if (id == noValue || !graph.value(id).weight) {
        return id == noValue ? "none" : "'" + graph.value(id).name() + "'";
    }
    const Value small = smallWeight(graph, id);
    return small.isTensor() ? toText(small.tensor()) : describe(graph.value(id).type());
}

/// What a value was before it was quantised and dequantised.
ValueId beforeRounding(const Graph& graph, ValueId id) {
    for (std::size_t steps = 0; id != noValue && graph.value(id).producer != noNode && steps < graph.nodes.size() &&
                                onlyRounds(graph.nodes[graph.value(id).producer]);
         ++steps) {
        id = graph.nodes[graph.value(id).producer].input(0);
    }
    return id;
}

/// The same weight in another type, or the same tensor under the name that a quantiser gives it.
bool isRenamedByQuantizer(const Graph& a, ValueId idA, const Graph& b, ValueId idB) {
    if (idA == noValue || idB == noValue) {
        return false;
    }
    const ValueInfo& own = a.value(idA);
    const ValueInfo& other = b.value(idB);
    return own.weight && other.weight ? own.weight->size() == other.weight->size() &&
                                            own.quantization.has_value() != other.quantization.has_value()
                                      : other.name() == own.name() + std::string(quantizedSuffix);
}

/// The same axes in the other layout, or pads of which one side has made a node.
bool isOnlySpeltOtherwise(const SettingDifference& difference, const NodeLocation& a, const NodeLocation& b) {
    if (a.node->input(0) == noValue || b.node->input(0) == noValue) {
        return false;
    }
    const ValueInfo& own = a.graph->value(a.node->input(0));
    const ValueInfo& other = b.graph->value(b.node->input(0));
    const auto isPadded = [](const Graph& graph, const ValueInfo& value) {
        return value.producer != noNode && familyOf(graph.nodes[value.producer]) == Family::Pad;
    };
    if (difference.name == "pads") {
        return a.node->dialect != b.node->dialect && isPadded(*a.graph, own) != isPadded(*b.graph, other);
    }
    if ((difference.name != "axis" && difference.name != "axes") || a.node->dialect == b.node->dialect ||
        !areOpposite(own.layout, other.layout) || !own.type().dims) {
        return false;
    }
    const bool isFirst = own.layout == TensorLayout::ChannelsFirst;
    auto moved = attributeAs<Shape>({difference.name, (isFirst ? difference.a : difference.b).value});
    for (std::int64_t& axis : moved) {
        axis = axis == 1 ? std::ssize(*own.type().dims) - 1 : std::max<std::int64_t>(axis - 1, 0);
    }
    return std::ranges::is_permutation(
        moved, attributeAs<Shape>({difference.name, (isFirst ? difference.b : difference.a).value}));
}

std::vector<SettingDifference> settingChanges(const NodeLocation& a, const NodeLocation& b) {
    return differingSettings({*a.graph, *a.node, [&](ValueId id) { return smallWeight(*a.graph, id); }},
                             {*b.graph, *b.node, [&](ValueId id) { return smallWeight(*b.graph, id); }});
}

/// Another activation, or another bound or slope. Values that stay clear of a bend never show it.
bool altersCurve(const NodeLocation& a, const NodeLocation& b) {
    const auto isCurve = [](const Node& node) {
        const OperatorTraits traits = traitsOf(node);
        return traits.isElementwise && (traits.category == OpCategory::Activation || traits.family == Family::Clip);
    };
    const bool isOtherKind = familyOf(*a.node) != familyOf(*b.node);
    return isCurve(*a.node) && isCurve(*b.node) &&
           (isOtherKind ? a.node->dialect == b.node->dialect : !settingChanges(a, b).empty());
}

class Matcher {
public:
    Matcher(const Model& a, const Model& b) : inA_(workingNodes(a)), inB_(workingNodes(b)) {}

    void match(const Node* a, const NodeLocation& b) {
        if (!partners_.contains(a) && !taken_.contains(b.node)) {
            partners_[a] = b;
            taken_.insert(b.node);
        }
    }

    void matchBy(const std::function<std::vector<std::string>(const NodeLocation&)>& keysOf) {
        std::unordered_map<std::string, NodeLocation> byKey;
        for (const NodeLocation& location : inB_) {
            std::ranges::for_each(keysOf(location), [&](const std::string& key) { byKey.emplace(key, location); });
        }
        for (const NodeLocation& location : inA_) {
            for (const std::string& key : keysOf(location)) {
                if (const auto found = byKey.find(key); found != byKey.end()) {
                    match(location.node, found->second);
                }
            }
        }
    }

    [[nodiscard]] std::vector<NodeChange> changes() const {
        std::vector<NodeChange> all;
        for (const NodeLocation& a : inA_) {
            if (const auto partner = partners_.find(a.node); partner == partners_.end()) {
                all.push_back({.kind = NodeChange::Kind::Removed, .a = a.node->name, .op = a.node->op});
            } else if (std::vector<std::string> details = detailsOf(a, partner->second); !details.empty()) {
                all.push_back({NodeChange::Kind::Changed, a.node->name, partner->second.node->name, a.node->op,
                               std::move(details), altersCurve(a, partner->second)});
            }
        }
        for (const NodeLocation& b : inB_) {
            if (!taken_.contains(b.node)) {
                all.push_back({.kind = NodeChange::Kind::Added, .b = b.node->name, .op = b.node->op});
            }
        }
        return all;
    }

private:
    [[nodiscard]] bool isSameSource(const NodeLocation& a, ValueId idA, const NodeLocation& b, ValueId idB) const {
        if (idA == noValue || idB == noValue || a.graph->value(idA).producer == noNode ||
            b.graph->value(idB).producer == noNode) {
            return false;
        }
        const auto partner = partners_.find(&a.graph->nodes[a.graph->value(idA).producer]);
        return partner != partners_.end() && partner->second.node == &b.graph->nodes[b.graph->value(idB).producer];
    }

    [[nodiscard]] std::vector<std::string> detailsOf(const NodeLocation& a, const NodeLocation& b) const {
        const bool isSameDialect = a.node->dialect == b.node->dialect;
        if (isSameDialect ? a.node->op != b.node->op || a.node->domain != b.node->domain
                          : familyOf(*a.node) != familyOf(*b.node)) {
            return {text("the operator is {} in A and {} in B", describeOperator(*a.node), describeOperator(*b.node))};
        }
        std::vector<std::string> details;
        for (const SettingDifference& difference : settingChanges(a, b)) {
            if (!isOnlySpeltOtherwise(difference, a, b)) {
                details.push_back(wording(reasonFor(difference, *a.node, *b.node), {}));
            }
        }
        for (std::size_t i = 0; isSameDialect && i < std::max(a.node->inputs.size(), b.node->inputs.size()); ++i) {
            ValueId idA = i < a.node->inputs.size() ? a.node->inputs[i] : noValue;
            ValueId idB = i < b.node->inputs.size() ? b.node->inputs[i] : noValue;
            idA = beforeRounding(*a.graph, idA);
            idB = beforeRounding(*b.graph, idB);
            if (isRenamedByQuantizer(*a.graph, idA, *b.graph, idB)) {
                continue;
            }
            if (const std::string first = operandText(*a.graph, idA), second = operandText(*b.graph, idB);
                first != second && !isSameSource(a, idA, b, idB)) {
                details.push_back(text("input {} is {} in A and {} in B", i, first, second));
            }
        }
        return details;
    }

    std::vector<NodeLocation> inA_;
    std::vector<NodeLocation> inB_;
    std::unordered_map<const Node*, NodeLocation> partners_;
    std::unordered_set<const Node*> taken_;
};

}  // namespace

std::vector<NodeChange> nodeChanges(const Model& a, const Model& b, const std::vector<TensorPair>& pairs) {
    Matcher matcher(a, b);
    // What the run has shown comes first: a converter gives a fused node the name of another.
    for (const TensorPair& pair : pairs) {
        if (constexpr std::size_t mostCombinations = 400;
            pair.a.nodes.size() * pair.b.nodes.size() > mostCombinations) {
            continue;
        }
        for (const Node* nodeA : pair.a.nodes) {
            for (const Node* nodeB : pair.b.nodes) {
                if (familyOf(*nodeA) == familyOf(*nodeB) ||
                    (pair.a.nodes.size() + pair.b.nodes.size() == 2 && !onlyRounds(*nodeB))) {
                    matcher.match(nodeA, {pair.b.graph, nodeB});
                }
            }
        }
    }
    const auto outputNames = [](const NodeLocation& at) {
        return at.node->outputs.empty() || at.node->outputs[0] == noValue ? std::vector<std::string>()
                                                                          : at.graph->value(at.node->outputs[0]).names;
    };
    // A made-up name holds the node's position, which moves when a node is added before it.
    matcher.matchBy([](const NodeLocation& at) {
        return at.node->name.find('#') == std::string::npos ? std::vector{at.node->name} : std::vector<std::string>();
    });
    matcher.matchBy(outputNames);
    return matcher.changes();
}

}  // namespace graphstep::diff

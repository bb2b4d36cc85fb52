#include "viewers/tensor/value_layout.h"

#include "core/base/error.h"
#include "core/graph/settings.h"
#include "core/graph/traits.h"

namespace graphstep {
namespace {

bool transposesBy(const Graph& graph, const Node& node, const Shape& order) {
    if (familyOf(node) != Family::Transpose) {
        return false;
    }
    const auto stored = [&](ValueId id) {
        const Weight::Pointer& weight = graph.value(id).weight;
        return weight && weight->size() == std::ssize(order) ? Value(weight->load()) : Value();
    };
    const Settings settings = settingsOf({graph, node, stored});
    const auto perm = settings.find("perm");
    return perm != settings.end() && perm->second.value == describe(AttributeValue(order));
}

}  // namespace

TensorLayout layoutOf(const Graph& graph, ValueId id) {
    const ValueInfo& value = graph.value(id);
    if (value.layout != TensorLayout::Unknown) {
        return value.layout;
    }
    const auto isChannelsFirst = [&](ValueId other) {
        return other != noValue && graph.value(other).layout == TensorLayout::ChannelsFirst;
    };
    for (const NodeId consumer : value.consumers) {
        const Node& node = graph.nodes[consumer];
        if (isChannelsFirst(node.output(0)) && transposesBy(graph, node, {0, 3, 1, 2})) {
            return TensorLayout::ChannelsLast;
        }
    }
    const Node* maker = value.producer != noNode ? &graph.nodes[value.producer] : nullptr;
    return maker != nullptr && isChannelsFirst(maker->input(0)) && transposesBy(graph, *maker, {0, 2, 3, 1})
               ? TensorLayout::ChannelsLast
               : TensorLayout::Unknown;
}

}  // namespace graphstep

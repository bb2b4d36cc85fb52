#include "executors/diff/sides/pass.h"

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>
#include <set>

#include "core/base/parallel.h"
#include "core/graph/traits.h"
#include "core/graph/value_meaning.h"
#include "executors/kernels/quantize.h"

namespace graphstep::diff {
namespace {

bool takesMask(const Node& node) {
    const OperatorTraits traits = traitsOf(node);
    return traits.family == Family::Softmax || traits.family == Family::LogSoftmax ||
           traits.category == OpCategory::Attention || std::ranges::any_of(node.bodies, [](const Body& body) {
               return std::ranges::any_of(body.graph->nodes, takesMask);
           });
}

bool passesMask(const Node& node) {
    constexpr std::array families{Family::Add,  Family::Sub,      Family::Mul,        Family::Div,
                                  Family::Min,  Family::Max,      Family::Where,      Family::Clip,
                                  Family::Cast, Family::Quantize, Family::Dequantize, Family::FakeQuantize};
    const OperatorTraits traits = traitsOf(node);
    return traits.movement != Movement::Computes || traits.category == OpCategory::Tensor ||
           std::ranges::count(families, traits.family) > 0;
}

std::vector<bool> masksOf(const Graph& graph, bool resultsAreMasks) {
    std::vector<bool> masks(graph.values.size());
    std::vector<ValueId> results = graph.outputs;
    std::erase(results, noValue);
    std::ranges::for_each(results, [&](ValueId id) { masks[id] = resultsAreMasks; });
    for (const Node& node : graph.nodes | std::views::reverse) {
        const bool feedsMask =
            std::ranges::any_of(node.outputs, [&](ValueId id) { return id != noValue && masks[id]; });
        if (takesMask(node) || (feedsMask && (passesMask(node) || !node.bodies.empty()))) {
            std::ranges::for_each(node.dependencies(), [&](ValueId id) { masks[id] = true; });
        }
    }
    std::ranges::for_each(results, [&](ValueId id) { masks[id] = resultsAreMasks; });
    return masks;
}

}  // namespace

Pass Pass::ofMain(Recording& recording, const Graph& graph, Origin origin) {
    return {&recording, &graph, origin, {}, rolesOf(graph), masksOf(graph, false)};
}

Pass Pass::inside(const Node& node, const Body& body) const {
    std::vector<ValueId> stored;
    for (std::size_t i = 0; i < body.captures.size(); ++i) {
        if (roles[body.captures[i]] == Role::Stored) {
            stored.push_back(body.graph->captures[i]);
        }
    }
    for (std::size_t i = 0; node.callsFunction && i < body.graph->inputs.size(); ++i) {
        if (node.input(i) != noValue && roles[node.input(i)] == Role::Stored) {
            stored.push_back(body.graph->inputs[i]);
        }
    }
    const bool givesMask = std::ranges::any_of(node.outputs, [&](ValueId id) { return id != noValue && masks[id]; });
    return {recording, body.graph.get(), origin, {}, rolesOf(*body.graph, stored), masksOf(*body.graph, givesMask)};
}

DType Pass::dtype(ValueId id) const {
    const Weight* weight = id != noValue ? graph->value(id).weight.get() : nullptr;
    // Summarising a weight would read it.
    const std::shared_ptr<const ValueSummary> known = weight != nullptr && hasOwnGraph() ? nullptr : summary(id);
    return known ? known->dtype : weight != nullptr ? weight->dtype() : DType::Unknown;
}

const Node* Pass::producer(ValueId id) const {
    const NodeId node = id != noValue ? graph->value(id).producer : noNode;
    return node != noNode ? &graph->nodes[node] : nullptr;
}

NodeView Pass::view(const Node& node) const {
    return {*graph, node, [this](ValueId id) { return value(id); }};
}

std::optional<Quantization> Pass::quantization(ValueId id) const {
    const DType type = dtype(id);
    if (!isInteger(type) && !(isFloat(type) && bitWidth(type) <= 8)) {
        return std::nullopt;
    }
    return quantizationOf(graph->value(id), [this](ValueId parameter) { return value(parameter); });
}

Value Pass::real(ValueId id) const {
    const Value stored = value(id);
    const std::optional<Quantization> meaning = stored.isTensor() ? quantization(id) : std::nullopt;
    return meaning ? kernels::dequantize(stored.tensor(), *meaning) : stored;
}

bool Pass::isCode(ValueId id) const {
    constexpr int farthest = 16;
    for (int distance = 0; distance < farthest && id != noValue; ++distance) {
        const Node* node = producer(id);
        if (isFloat(dtype(id)) || dtype(id) == DType::Bool) {
            return false;
        }
        if (graph->value(id).quantization || node == nullptr) {
            return graph->value(id).quantization.has_value();
        }
        const OperatorTraits traits = traitsOf(*node);
        if (traits.rounds == Rounding::Result || traits.multipliesIntegers) {
            return true;
        }
        const bool choosesPositions =
            traits.family == Family::ArgMax || traits.family == Family::ArgMin || id != node->output(0);
        id = choosesPositions || traits.readsOnlySizes ? noValue : node->input(0);
    }
    return false;
}

Region Pass::region(ValueId root, const ValueTest& isPaired, std::size_t mostNodes) const {
    throwIfCancelled();
    Region region;
    std::set<NodeId> nodes;
    std::set<ValueId> seen{root};
    for (std::deque<ValueId> waiting{root}; !waiting.empty() && nodes.size() < mostNodes; waiting.pop_front()) {
        const NodeId node = graph->value(waiting.front()).producer;
        region.readsUnpairedInput |= node == noNode;
        if (node == noNode || !nodes.insert(node).second) {
            continue;
        }
        for (const ValueId input : graph->nodes[node].dependencies()) {
            if (!seen.insert(input).second) {
                continue;
            }
            if (isPaired(input)) {
                region.frontier.push_back(input);
            } else if (roles[input] == Role::Stored) {
                region.stored.push_back(input);
            } else if (roles[input] == roles[root]) {
                waiting.push_back(input);
            } else if (roles[input] == Role::Sizes) {
                region.sized.push_back(input);
            }
        }
    }
    region.nodes.assign(nodes.begin(), nodes.end());
    std::ranges::sort(region.frontier);
    return region;
}

Nodes Pass::nodesOf(const Region& region) const {
    Nodes nodes;
    if (hasOwnGraph()) {
        std::ranges::transform(region.nodes, std::back_inserter(nodes),
                               [this](NodeId id) { return &graph->nodes[id]; });
    }
    return nodes;
}

std::span<const ValueId> Pass::weightsOf(const Region& region) const {
    return std::span(region.stored).first(hasOwnGraph() ? region.stored.size() : 0);
}

bool onlyRounds(const Node& node) {
    const Family family = familyOf(node);
    return family == Family::Quantize || family == Family::Dequantize || family == Family::FakeQuantize;
}

std::span<const NodeId> firstReaders(const ValueInfo& value) {
    constexpr std::size_t most = 64;
    return std::span(value.consumers).first(std::min(value.consumers.size(), most));
}

std::vector<bool> ancestorsOf(const Graph& graph, std::span<const ValueId> results) {
    std::vector<bool> isNeeded(graph.values.size());
    std::ranges::for_each(results, [&](ValueId id) { isNeeded[id] = true; });
    for (const Node& node : graph.nodes | std::views::reverse) {
        if (std::ranges::any_of(node.outputs, [&](ValueId id) { return id != noValue && isNeeded[id]; })) {
            std::ranges::for_each(node.dependencies(), [&](ValueId id) { isNeeded[id] = true; });
        }
    }
    return isNeeded;
}

}  // namespace graphstep::diff

#include "executors/inputs/input_kinds.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/graph/traits.h"
#include "core/tensor/convert.h"

namespace graphstep {
namespace {

bool mentions(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string lower = toLower(name);
    return std::ranges::any_of(words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

constexpr Family keepsIndices[] = {Family::Reshape, Family::Cast, Family::Expand, Family::Identity};

/// A bound on the indices that a gather may take from a table of this shape.
std::optional<std::int64_t> indexedExtent(const Node& gather, const Shape& table) {
    if (table.empty()) {
        return std::nullopt;
    }
    if (const std::int8_t axis = traitsOf(gather).indexedAxis; axis >= 0 && axis < std::ssize(table)) {
        return table[axis];
    }
    // Some dialects give the axis as an input; the table's least extent is then a safe bound.
    const Attribute* axis = gather.findAttribute("axis");
    const bool isFirstAxis = axis != nullptr ? describe(axis->value) == "0" : gather.inputs.size() == 2;
    return isFirstAxis ? table[0] : std::ranges::min(table);
}

std::optional<std::int64_t> boundAt(const Graph& graph, const ValueInfo& value, int depth) {
    std::optional<std::int64_t> bound;
    for (const NodeId consumer : value.consumers) {
        const Node& node = graph.nodes[consumer];
        std::optional<std::int64_t> found;
        const OperatorTraits traits = traitsOf(node);
        if (traits.family == Family::Gather && node.inputs.size() > 1 && node.inputs[0] != noValue &&
            &graph.value(node.inputs[0]) != &value) {
            found = indexedExtent(node, graph.value(node.inputs[0]).type().fixedShape().value_or(Shape()));
        } else if (depth < 4 && std::ranges::count(keepsIndices, traits.family) > 0 && node.output(0) != noValue) {
            found = boundAt(graph, graph.value(node.outputs[0]), depth + 1);
        }
        if (found > 0) {
            bound = std::min(*found, bound.value_or(*found));
        }
    }
    return bound;
}

/// Visits each reader of a value, and goes on to the readers of its results where `visit` says so.
void follow(const Graph& graph, ValueId start, const std::function<bool(const Node&, ValueId)>& visit) {
    std::set<ValueId> seen{start};
    for (std::vector<ValueId> waiting{start}; !waiting.empty();) {
        const ValueId id = waiting.back();
        waiting.pop_back();
        throwIfCancelled();
        for (const NodeId consumer : graph.value(id).consumers) {
            if (const Node& node = graph.nodes[consumer]; visit(node, id)) {
                std::ranges::copy_if(node.outputs, std::back_inserter(waiting),
                                     [&](ValueId next) { return next != noValue && seen.insert(next).second; });
            }
        }
    }
}

DType resultType(const Graph& graph, const Node& node) {
    return node.output(0) != noValue ? graph.value(node.output(0)).type().dtype : DType::Unknown;
}

}  // namespace

InputKind kindOf(const ValueInfo& input) {
    const std::string& name = input.name();
    const DType type = input.type().dtype;
    if (mentions(name, {"mask"})) {
        return InputKind::Mask;
    }
    if (!isInteger(type)) {
        return type == DType::Bool && mentions(name, {"cache"}) ? InputKind::CacheSwitch : InputKind::Other;
    }
    return mentions(name, {"token_type", "segment"})                          ? InputKind::Segments
           : mentions(name, {"offset"})                                       ? InputKind::Offset
           : mentions(name, {"position"})                                     ? InputKind::Positions
           : name == "sr" || mentions(name, {"sample_rate", "sampling_rate"}) ? InputKind::SampleRate
           : mentions(name, {"beam_idx"})                                     ? InputKind::Beams
                                                                              : InputKind::Other;
}

AxisKind axisKindOf(const ValueInfo& input, std::size_t axis) {
    const std::vector<Dimension>& dims = *input.type().dims;
    const std::string& symbol = dims[axis].symbol;
    const bool isMask = kindOf(input) == InputKind::Mask;
    if (mentions(symbol, {"past"}) && !mentions(symbol, {"+"})) {
        return AxisKind::Past;
    }
    if (mentions(symbol, {"batch"}) || (axis == 0 && !mentions(symbol, {"seq", "len", "time"}))) {
        return AxisKind::Batch;
    }
    if (mentions(input.name(), {"past", "cache"}) && kindOf(input) != InputKind::Positions) {
        return AxisKind::Past;
    }
    if (mentions(symbol, {"chan"})) {
        return AxisKind::Channels;
    }
    if (dims.size() == 4 && !mentions(symbol, {"seq"}) && !isMask) {
        return axis == 1 && !dims[3].isFixed() ? AxisKind::Channels : AxisKind::Side;
    }
    if (symbol.empty() && axis == 1 && dims.size() == 3 && mentions(input.name(), {"state", "h0", "c0"})) {
        return AxisKind::Batch;  // A recurrent state keeps its batch in the middle.
    }
    return isFloat(input.type().dtype) && dims.size() == 2 && !isMask ? AxisKind::Samples : AxisKind::Length;
}

std::optional<std::int64_t> indexBound(const Graph& graph, const ValueInfo& value) {
    return boundAt(graph, value, 0);
}

bool isPlainInteger(const Graph& graph, ValueId input) {
    bool isPlain = true;
    follow(graph, input, [&](const Node& node, ValueId id) {
        const OperatorTraits traits = traitsOf(node);
        const bool isData = node.input(0) == id && std::ranges::count(node.inputs, id) == 1 &&
                            (traits.movement != Movement::Computes || traits.reducesAxes || traits.readsOnlySizes);
        isPlain &= traits.isElementwise || traits.isComparison || traits.family == Family::Cast ||
                   traits.family == Family::Concat || traits.family == Family::MatMul || isData;
        const DType result = resultType(graph, node);
        return !traits.readsOnlySizes && !traits.isComparison && !isFloat(result) && result != DType::Bool;
    });
    return isPlain;
}

std::vector<double> thresholdsOf(const Graph& graph, ValueId input) {
    std::set<double> found;
    follow(graph, input, [&](const Node& node, ValueId) {
        const OperatorTraits traits = traitsOf(node);
        if (traits.family == Family::If || (traits.family == Family::Cast && resultType(graph, node) == DType::Bool)) {
            found.insert(0);
            return false;
        }
        for (const ValueId operand : node.inputs) {
            const Weight* weight =
                traits.isComparison && operand != noValue ? graph.value(operand).weight.get() : nullptr;
            if (weight != nullptr && weight->size() == 1 && weight->availability() != Weight::Availability::Elided &&
                weight->dtype() != DType::String) {
                if (const auto number = toScalar<double>(weight->load()); std::isfinite(number)) {
                    found.insert(number);
                }
            }
        }
        return traits.family == Family::Cast || traits.movement != Movement::Computes;
    });
    return {found.begin(), found.end()};
}

}  // namespace graphstep

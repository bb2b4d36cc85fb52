#include "app/gui/value_lookup.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/text.h"

namespace graphstep {
namespace {

std::vector<const Graph*> graphsToSearch(const Model& model, const Snapshot* run) {
    std::vector<const Graph*> graphs = allGraphs(model.graph);
    if (run != nullptr) {
        for (const StackFrame& frame : run->stack) {
            if (frame.graph != &model.graph) {
                graphs.insert(graphs.begin(), frame.graph);
            }
        }
        for (const auto& expansion : run->expansions) {
            graphs.push_back(expansion.get());
        }
    }
    return graphs;
}

/// Where an operator keeps the scale of a quantised operand; the zero point follows it.
struct QuantizedOperand {
    std::string_view op;
    int input;  ///< -1 for the first output.
    std::size_t scale;
};

constexpr QuantizedOperand quantizedOperands[] = {
    {"DequantizeLinear", 0, 1}, {"QuantizeLinear", -1, 1}, {"QLinearConv", 0, 1},   {"QLinearConv", 3, 4},
    {"QLinearConv", -1, 6},     {"QLinearMatMul", 0, 1},   {"QLinearMatMul", 3, 4}, {"QLinearMatMul", -1, 6},
    {"QLinearAdd", 0, 1},       {"QLinearAdd", 3, 4},      {"QLinearAdd", -1, 6},   {"QLinearMul", 0, 1},
    {"QLinearMul", 3, 4},       {"QLinearMul", -1, 6},
};

ValueId at(const std::vector<ValueId>& ids, std::size_t position) {
    return position < ids.size() ? ids[position] : noValue;
}

std::int64_t integerAttribute(const Node& node, std::string_view name, std::int64_t fallback) {
    const Attribute* attribute = node.findAttribute(name);
    const auto* number = attribute != nullptr ? std::get_if<std::int64_t>(&attribute->value) : nullptr;
    return number != nullptr ? *number : fallback;
}

std::optional<Quantization> quantizationAt(const Node& node, ValueId value, const std::function<Value(ValueId)>& read) {
    const auto gather = [&](const std::vector<ValueId>& ids, std::size_t first,
                            std::int64_t axis) -> std::optional<Quantization> {
        const Value scale = at(ids, first) == noValue ? Value() : read(ids[first]);
        const Value zeroPoint = at(ids, first + 1) == noValue ? Value(Tensor()) : read(ids[first + 1]);
        if (!scale.isTensor() || !zeroPoint.isTensor()) {
            return {};
        }
        return Quantization{scale.tensor(), zeroPoint.tensor(), axis, integerAttribute(node, "block_size", 0)};
    };
    if (node.dialect != Dialect::Onnx) {
        return {};
    }
    if (node.op == "DynamicQuantizeLinear" && at(node.outputs, 0) == value) {
        return gather(node.outputs, 1, 0);
    }
    for (const auto& [op, input, scale] : quantizedOperands) {
        if (node.op == op && (input < 0 ? at(node.outputs, 0) : at(node.inputs, input)) == value) {
            // Scales go by filter in a convolution, and by rows of the left or columns of the right in a product.
            const std::int64_t axis = op == "QLinearConv"     ? 0
                                      : op == "QLinearMatMul" ? (input == 3 ? -1 : -2)
                                                              : integerAttribute(node, "axis", 1);
            return gather(node.inputs, scale, axis);
        }
    }
    return {};
}

}  // namespace

GraphSelection selectionOf(const Graph& graph, const Node& node) {
    return GraphSelection::ofNode(&graph, NodeId(&node - graph.nodes.data()));
}

GraphSelection findNodeNamed(const Model& model, const Snapshot* run, const std::string& name) {
    for (const Graph* graph : graphsToSearch(model, run)) {
        if (const auto node = std::ranges::find(graph->nodes, name, &Node::name); node != graph->nodes.end()) {
            return selectionOf(*graph, *node);
        }
    }
    return {};
}

GraphSelection findValueNamed(const Model& model, const Snapshot* run, const std::string& name) {
    for (const Graph* graph : graphsToSearch(model, run)) {
        const ValueId value = graph->findValue(name);
        if (value != noValue && std::ranges::count(graph->captures, value) == 0) {
            return GraphSelection::ofValue(graph, value);
        }
    }
    return {};
}

std::string suggestNode(const Model& model, const std::string& name) {
    std::vector<std::string> names;
    for (const Graph* graph : allGraphs(model.graph)) {
        std::ranges::transform(graph->nodes, std::back_inserter(names), &Node::name);
    }
    return suggestion(name, names);
}

std::string suggestValue(const Model& model, const std::string& name) {
    std::vector<std::string> names;
    for (const Graph* graph : allGraphs(model.graph)) {
        std::ranges::transform(graph->values, std::back_inserter(names), &ValueInfo::name);
    }
    return suggestion(name, names);
}

std::optional<Quantization> findQuantization(const Graph& graph, ValueId value,
                                             const std::function<Value(ValueId)>& read) {
    std::vector<NodeId> neighbours = graph.value(value).consumers;
    if (const NodeId producer = graph.value(value).producer; producer != noNode) {
        neighbours.insert(neighbours.begin(), producer);
    }
    for (const NodeId neighbour : neighbours) {
        if (auto found = quantizationAt(graph.nodes[neighbour], value, read)) {
            return found;
        }
    }
    return {};
}

Value pickValue(const std::vector<NamedValue>& file, const ValueInfo& wanted, bool allowUnnamed) {
    std::vector<std::string> names;
    for (const NamedValue& entry : file) {
        if (std::ranges::count(wanted.names, entry.name) > 0) {
            return entry.value;
        }
        names.push_back(entry.name);
    }
    if (allowUnnamed && file.size() == 1) {
        return file.front().value;
    }
    fail(ErrorKind::InvalidInput, "the file holds {}, and none is called '{}'{}", counted(std::ssize(file), "tensor"),
         wanted.name(), suggestion(wanted.name(), names));
}

}  // namespace graphstep

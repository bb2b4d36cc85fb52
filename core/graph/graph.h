#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/attribute.h"

namespace graphstep {

struct Dialect;

/// Positions in Graph::values and Graph::nodes. Across graphs, the address of a Node or ValueInfo is its identity.
using ValueId = std::int32_t;
using NodeId = std::int32_t;
inline constexpr ValueId noValue = -1;
inline constexpr NodeId noNode = -1;

using Metadata = std::vector<std::pair<std::string, std::string>>;

/// A scale or a zero point: a value of the same graph, or a tensor that the format stores beside the quantised one.
struct QuantizationParameter {
    ValueId value = noValue;
    Weight::Pointer stored;

    [[nodiscard]] bool isGiven() const { return value != noValue || stored != nullptr; }
};

/// Where the meaning of a quantised value is kept. See Quantization, and quantizationOf() in value_meaning.h.
struct ValueQuantization {
    QuantizationParameter scale;
    QuantizationParameter zeroPoint;  ///< Zero if it is not given.
    std::int64_t axis = 0;
    std::int64_t blockSize = 0;
};

/// Whether channels lie along axis 1 or along the last.
enum class TensorLayout : std::uint8_t { Unknown, ChannelsFirst, ChannelsLast };

struct ValueInfo {
    std::vector<std::string> names;  ///< At least one; the first is shown.
    TypeInfo declared;
    TypeInfo inferred;
    /// Set for an initializer, for the output of a constant node, and for an input that has a default.
    Weight::Pointer weight;
    NodeId producer = noNode;
    std::vector<NodeId> consumers;  ///< Each node once, in order, whether it takes or captures the value.
    std::optional<ValueQuantization> quantization;
    TensorLayout layout = TensorLayout::Unknown;
    DType widenedFrom = DType::Unknown;  ///< The type that the file stores `weight` in, if the reader widens it.

    [[nodiscard]] const std::string& name() const { return names.front(); }
    /// The more informative of the inferred and the declared type.
    [[nodiscard]] const TypeInfo& type() const;
};

struct Graph;

/// A graph that a node runs: a branch, a loop body or a function.
struct Body {
    std::string role;  ///< The format's word for it: "then_branch", "body", a function's name.
    std::shared_ptr<const Graph> graph;
    std::vector<ValueId> captures;  ///< Values of the enclosing graph, one for each of Graph::captures.
};

struct Node {
    std::string name;                  ///< Unique in the model; see NodeNamer.
    const Dialect* dialect = nullptr;  ///< Whose operator definitions it follows. Never null in a graph.
    std::string domain;                ///< Empty for the dialect's default.
    std::string op;
    std::int64_t version = 0;     ///< The operator set in force for this node.
    std::vector<ValueId> inputs;  ///< noValue where one is skipped, as for outputs.
    std::vector<ValueId> outputs;
    std::vector<Attribute> attributes;
    std::vector<Body> bodies;
    Metadata metadata;
    /// The node calls a function defined in the model: its only body takes its inputs and gives its outputs.
    bool callsFunction = false;
    /// The node is a stored constant, or only unpacks one. Views fold it into its consumers.
    bool isConstant = false;
    /// An operand puts the node in training mode, or may do so.
    bool mayTrain = false;

    /// noValue if it is skipped or past the end.
    [[nodiscard]] ValueId input(std::size_t index) const { return index < inputs.size() ? inputs[index] : noValue; }
    [[nodiscard]] ValueId output(std::size_t index) const { return index < outputs.size() ? outputs[index] : noValue; }
    [[nodiscard]] const Attribute* findAttribute(std::string_view attributeName) const;
    /// Its inputs and its bodies' captures, without the skipped ones.
    [[nodiscard]] std::vector<ValueId> dependencies() const;
};

struct Graph {
    std::string name;
    std::vector<ValueInfo> values;
    std::vector<Node> nodes;  ///< In execution order, which is the file's wherever that is valid.
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs;
    std::vector<ValueId> captures;  ///< Values that a body receives from the graphs around it.

    [[nodiscard]] const ValueInfo& value(ValueId id) const { return values[id]; }
    /// The value with this among its names, or noValue. Takes linear time.
    [[nodiscard]] ValueId findValue(std::string_view valueName) const;
    /// The inputs that have no default, and so must be fed or generated.
    [[nodiscard]] std::vector<ValueId> requiredInputs() const;
};

/// `graph` and every body below it, parents first.
[[nodiscard]] std::vector<const Graph*> allGraphs(const Graph& graph);

/// "Gather-13", "com.microsoft Attention-1".
[[nodiscard]] std::string describeOperator(const Node& node);

}  // namespace graphstep

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/graph/attribute.h"

namespace graphstep {

/// Whose operator definitions a node follows.
enum class Dialect : std::uint8_t { Onnx, OpenVino, Tosa, Hidet, Burn };
[[nodiscard]] std::string_view name(Dialect dialect);

/// Positions in Graph::values and Graph::nodes. Across graphs, the address of a Node or ValueInfo is its identity.
using ValueId = std::int32_t;
using NodeId = std::int32_t;
inline constexpr ValueId noValue = -1;
inline constexpr NodeId noNode = -1;

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct ValueInfo {
    std::vector<std::string> names;  ///< At least one; the first is shown.
    TypeInfo declared;
    TypeInfo inferred;
    /// Set for an initializer, for the output of a constant node, and for an input that has a default.
    Weight::Pointer weight;
    NodeId producer = noNode;
    std::vector<NodeId> consumers;  ///< Each node once, in order, whether it takes or captures the value.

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
    std::string name;  ///< Unique in the model; see NodeNamer.
    Dialect dialect = Dialect::Onnx;
    std::string domain;  ///< Empty for the dialect's default.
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

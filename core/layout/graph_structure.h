#pragma once

#include <array>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/graph/graph.h"
#include "core/graph/op_category.h"

namespace graphstep::layout {

using ScopeId = int;
inline constexpr ScopeId rootScope = 0;

/// Nodes that share a name prefix or a PyTorch module, which a drawing can collapse into one box.
struct Scope {
    std::string name;
    std::string moduleClass;  ///< Such as "LlamaAttention"; often empty.
    ScopeId parent = -1;
    int depth = 0;
    std::vector<ScopeId> children;
    std::vector<NodeId> nodes;  ///< Its own, without its children's and without constants.
    int nodeCount = 0;          ///< With its children's.
    NodeId firstNode = noNode;
    std::array<int, opCategoryCount> categoryCounts{};
    int repeatCount = 1;  ///< How many siblings hold the same operators, this one included.
    int repeatIndex = 0;
};

enum class NodeRole : std::uint8_t {
    Compute,
    Constant,         ///< Always drawn as a row of its consumers.
    ShapeArithmetic,  ///< Works on shapes or indices and never reads the elements of an input.
};

/// What every drawing of one graph needs to know, worked out once.
struct GraphStructure {
    std::vector<NodeRole> roles;   ///< By NodeId.
    std::vector<ScopeId> scopeOf;  ///< By NodeId. A constant is in the scope of its first consumer.
    std::vector<Scope> scopes;     ///< Parents come before their children.
    std::unordered_map<std::string_view, NodeId> nodeNamed;  ///< The keys point into the graph.

    [[nodiscard]] NodeId find(std::string_view nodeName) const;
    [[nodiscard]] ScopeId commonScope(ScopeId a, ScopeId b) const;
    /// "encoder/layers.3/attn".
    [[nodiscard]] std::string path(ScopeId scope) const;
    /// Which scopes are open at first: all in a small graph, and the outer ones in a large one.
    [[nodiscard]] std::vector<bool> initiallyOpen() const;
    /// The scopes to open so that the model's parts, such as its layers, are a box each.
    [[nodiscard]] std::vector<bool> outline() const;
    /// The outermost scope around a node that `open` leaves collapsed, or rootScope.
    [[nodiscard]] ScopeId collapsedAround(NodeId node, const std::vector<bool>& open) const;
};

/// By NodeId.
[[nodiscard]] std::vector<NodeRole> findRoles(const Graph& graph);
[[nodiscard]] GraphStructure analyzeStructure(const Graph& graph);

}  // namespace graphstep::layout

#pragma once

#include <functional>

#include "core/graph/graph.h"

namespace graphstep {

/// Gives the values of a graph, as some run had them. Absent where one is not known.
using ValueReader = std::function<Value(ValueId)>;

/// A node, and a way to see its operands.
struct NodeView {
    const Graph& graph;
    const Node& node;
    ValueReader valueOf;

    /// Absent if it is skipped or not known.
    [[nodiscard]] Value input(std::size_t index) const {
        return node.input(index) != noValue ? valueOf(node.input(index)) : Value();
    }
};

}  // namespace graphstep

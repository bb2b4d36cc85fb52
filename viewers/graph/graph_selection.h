#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <unordered_map>

#include "core/graph/graph.h"

namespace graphstep {

/// A node or a value of one graph, or nothing. The graph belongs to the model or to a snapshot's expansions.
struct GraphSelection {
    const Graph* graph = nullptr;
    NodeId node = noNode;
    ValueId value = noValue;  ///< At most one of `node` and `value` is set.

    [[nodiscard]] static GraphSelection ofNode(const Graph* graph, NodeId node) { return {graph, node, noValue}; }
    [[nodiscard]] static GraphSelection ofValue(const Graph* graph, ValueId value) { return {graph, noNode, value}; }
    [[nodiscard]] bool isEmpty() const { return graph == nullptr; }
    [[nodiscard]] bool isNode() const { return graph != nullptr && node != noNode; }
    [[nodiscard]] bool isValue() const { return graph != nullptr && value != noValue; }
    bool operator==(const GraphSelection&) const = default;
};

/// In rising order of concern: a collapsed group shows the highest among its nodes.
enum class DiffStatus : std::uint8_t { Match, Unchecked, Inherited, Culprit };

struct NodeComparison {
    DiffStatus status = DiffStatus::Unchecked;
    double error = std::numeric_limits<double>::quiet_NaN();   ///< NaN if none was measured.
    double effect = std::numeric_limits<double>::quiet_NaN();  ///< Of its rounding on the outputs; likewise.
};

/// By node name. A node that is not listed is unchecked.
using NodeComparisons = std::unordered_map<std::string, NodeComparison>;

}  // namespace graphstep

#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace graphstep::compare {

/// A word that is the same for operators of any dialect that do the same job: "conv", "matmul", "resize".
[[nodiscard]] std::string familyOf(const Node& node);

/// It only moves, copies or converts elements.
[[nodiscard]] bool isPlumbing(const Node& node);
[[nodiscard]] bool isRandom(const Node& node);
/// It rounds activations to a few bits.
[[nodiscard]] bool isQuantizing(const Node& node);

/// Its only consumer is a Relu or a Clip. Quantisers give such a tensor the range of that node's output, and so clip it
/// early: its quantised copy is not meant to equal it.
[[nodiscard]] bool isAboutToBeClipped(const Graph& graph, ValueId value);

/// A node, and a way to see its operands.
struct NodeView {
    const Graph& graph;
    const Node& node;
    std::function<Value(ValueId)> valueOf;  ///< Absent where a value is not known.
};

/// "axis: 3 against 2", for each setting in which two nodes of one family differ. Across dialects, only settings that
/// both can express are compared, whether they are attributes or constant inputs.
[[nodiscard]] std::vector<std::string> differingSettings(const NodeView& a, const NodeView& b);

}  // namespace graphstep::compare

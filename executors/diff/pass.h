#pragma once

#include <functional>
#include <vector>

#include "core/graph/roles.h"
#include "executors/diff/recording.h"

namespace graphstep::compare {

/// It rounds activations to a few bits.
[[nodiscard]] bool isQuantizing(const Node& node);

/// Its only consumer is a Relu or a Clip. Quantisers give such a tensor the range of that node's output, and so clip it
/// early: its quantised copy is not meant to equal it.
[[nodiscard]] bool isAboutToBeClipped(const Graph& graph, ValueId value);

/// The nodes that compute a value from the paired values before it.
struct Region {
    std::vector<NodeId> nodes;      ///< Ascending.
    std::vector<ValueId> frontier;  ///< The paired values that they read, ascending.
    std::vector<ValueId> stored;    ///< The Stored values that they read.
    std::vector<ValueId> sized;     ///< The unpaired values of Role::Sizes that they read.
    bool readsUnpairedInput = false;
};

/// One recorded pass through one graph.
struct Pass {
    Recording* recording;
    const Graph* graph;
    Frames frames;
    std::vector<Role> roles;
    bool isDump = false;  ///< Then `graph` is the other side's, and only says what the tensors mean.

    [[nodiscard]] Value value(ValueId id) const {
        return id == noValue ? Value() : recording->value(graph->value(id), frames);
    }
    [[nodiscard]] std::shared_ptr<const ValueSummary> summary(ValueId id) const {
        return recording->summary(graph->value(id), frames);
    }
    [[nodiscard]] const Node* producer(ValueId id) const;

    /// Leaves out the arithmetic on sizes that feeds a tensor of data, and the data whose sizes are taken.
    /// A region of more than `mostNodes` is cut to the nearest.
    [[nodiscard]] Region region(ValueId root, const std::function<bool(ValueId)>& isPaired,
                                std::size_t mostNodes = SIZE_MAX) const;
};

}  // namespace graphstep::compare

#pragma once

#include <functional>
#include <vector>

#include "executors/diff/recording.h"

namespace graphstep::compare {

enum class Role : std::uint8_t {
    Stored,  ///< A weight, or computed from weights alone.
    Sizes,   ///< Computed from weights and the shapes of other tensors.
    Data,
};

/// `stored` are inputs or captures that are known to be weights.
[[nodiscard]] std::vector<Role> rolesOf(const Graph& graph, const std::vector<ValueId>& stored = {});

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

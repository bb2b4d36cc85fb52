#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/graph/node_view.h"
#include "core/graph/roles.h"
#include "core/tensor/quantization.h"
#include "executors/diff/sides/recording.h"

namespace graphstep::diff {

/// The nodes that compute a value from the paired values before it.
struct Region {
    std::vector<NodeId> nodes;      ///< Ascending.
    std::vector<ValueId> frontier;  ///< The paired values that they read, ascending.
    std::vector<ValueId> stored;    ///< The Stored values that they read.
    std::vector<ValueId> sized;     ///< The unpaired values of Role::Sizes that they read.
    bool readsUnpairedInput = false;
};

using Nodes = std::vector<const Node*>;
using ValueTest = std::function<bool(ValueId)>;

enum class Origin : std::uint8_t {
    Model,
    /// For these two, the graph is the other side's and only says what the tensors mean.
    Dump,
    Engine,  ///< It ran that very graph, with the same weights.
};

/// One recorded pass through one graph.
struct Pass {
    Recording* recording = nullptr;
    const Graph* graph = nullptr;
    Origin origin = Origin::Model;
    Frames frames;
    std::vector<Role> roles;
    /// By ValueId: it reaches a softmax through sums and selections alone, so that any hugely negative number in it
    /// means "minus infinity". An output never is one.
    std::vector<bool> masks;

    [[nodiscard]] static Pass ofMain(Recording& recording, const Graph& graph, Origin origin = Origin::Model);
    /// Through a body, in which what comes from weights outside is Stored too. The caller sets its frames.
    [[nodiscard]] Pass inside(const Node& node, const Body& body) const;

    [[nodiscard]] bool hasOwnGraph() const { return origin == Origin::Model; }
    [[nodiscard]] Value value(ValueId id) const {
        return id == noValue ? Value() : recording->value(graph->value(id), frames);
    }
    [[nodiscard]] std::shared_ptr<const ValueSummary> summary(ValueId id) const {
        return id == noValue ? nullptr : recording->summary(graph->value(id), frames);
    }
    [[nodiscard]] std::string label(ValueId id) const { return recording->label(graph->value(id), frames); }
    /// As it was recorded, or as a weight is stored. Unknown if it is neither.
    [[nodiscard]] DType dtype(ValueId id) const;
    [[nodiscard]] const Node* producer(ValueId id) const;
    [[nodiscard]] NodeView view(const Node& node) const;
    [[nodiscard]] std::optional<Quantization> quantization(ValueId id) const;
    /// The value, dequantised if it is known how.
    [[nodiscard]] Value real(ValueId id) const;
    /// Its integers stand for real numbers, so that a step either way is rounding. Other integers are exact.
    [[nodiscard]] bool isCode(ValueId id) const;

    /// Leaves out the arithmetic on sizes that feeds a tensor of data, and the data whose sizes are taken.
    /// A region of more than `mostNodes` is cut to the nearest.
    [[nodiscard]] Region region(ValueId root, const ValueTest& isPaired, std::size_t mostNodes = SIZE_MAX) const;
    // A side without a graph of its own has neither of these.
    [[nodiscard]] Nodes nodesOf(const Region& region) const;
    [[nodiscard]] std::span<const ValueId> weightsOf(const Region& region) const;
};

/// It quantises or dequantises, and does nothing else.
[[nodiscard]] bool onlyRounds(const Node& node);

/// Enough of a value's consumers to tell what it is for. Each of thousands may ask, as of a shared zero point.
[[nodiscard]] std::span<const NodeId> firstReaders(const ValueInfo& value);

/// By ValueId, whether any of `results` depends on it.
[[nodiscard]] std::vector<bool> ancestorsOf(const Graph& graph, std::span<const ValueId> results);

}  // namespace graphstep::diff

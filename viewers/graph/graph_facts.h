#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/trace/snapshot.h"
#include "viewers/graph/graph_selection.h"

namespace graphstep {

/// What the nodes are coloured by. All but the first two are figures, which the node table also lists.
enum class Coloring : std::uint8_t {
    Operator,
    DiffStatus,
    Time,
    OutputSize,
    Flops,
    Parameters,
    Magnitude,
    NonFinite,
    DiffError,
    Effect,
};

inline constexpr int firstFigure = int(Coloring::Time);
inline constexpr int coloringCount = int(Coloring::Effect) + 1;

[[nodiscard]] std::string_view name(Coloring coloring);
[[nodiscard]] std::string_view name(DiffStatus status);
/// "12.3 ms", "4.1 M". Empty for NaN.
[[nodiscard]] std::string figureText(Coloring figure, double value);
/// The figure of a group from those of two of its parts, either of which may be NaN.
[[nodiscard]] double combineFigures(Coloring figure, double a, double b);

/// The types that the main graph's values have on some inputs.
using KnownTypes = std::unordered_map<const ValueInfo*, TypeInfo>;
using KnownTypesPointer = std::shared_ptr<const KnownTypes>;

[[nodiscard]] KnownTypesPointer typesSeenIn(const Snapshot& run);

/// What is known about a model's nodes apart from its graphs.
struct GraphFacts {
    ModelPointer model;
    SnapshotPointer snapshot;
    std::set<std::string> breakpoints;
    std::set<std::string> widened;
    NodeComparisons comparison;
    KnownTypesPointer knownTypes;  ///< May be null.
    std::unordered_set<const ValueInfo*> edited;
    std::unordered_map<std::string, std::vector<const Diagnostic*>> diagnostics;  ///< By node name.

    void setModel(ModelPointer newModel);
    /// Null until a run has computed the value.
    [[nodiscard]] const ValueSummary* summary(const Graph& graph, ValueId value) const;
    /// As observed in the run, or else as known for its inputs, or else as inferred.
    [[nodiscard]] TypeInfo type(const Graph& graph, ValueId value) const;
    [[nodiscard]] NodeComparison compared(const Node& node) const;
    /// NaN if it is not known.
    [[nodiscard]] double figure(Coloring figure, const Graph& graph, NodeId node) const;
};

}  // namespace graphstep

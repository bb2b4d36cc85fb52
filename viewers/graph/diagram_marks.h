#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/layout/diagram.h"
#include "viewers/graph/graph_facts.h"

namespace graphstep {

/// The state of the nodes that one box stands for.
struct BoxMarks {
    double figure = std::numeric_limits<double>::quiet_NaN();
    int executed = 0;
    int waiting = 0;
    int widened = 0;
    std::optional<Severity> severity;
    std::optional<DiffStatus> status;
    bool breakpoint = false;
    bool isEdited = false;
    bool hasNaN = false;
    bool hasInf = false;
    bool found = false;  ///< By the search.
};

/// A word beside the box where a run stands.
struct Flag {
    enum class Kind : std::uint8_t { Current, Failed, NaN, Inf };

    layout::BoxId box = layout::noBox;
    NodeId node = noNode;
    Kind kind = Kind::Current;
    std::string text;
};

/// Everything that a run, a comparison and a search add to a diagram.
struct DiagramMarks {
    std::vector<BoxMarks> boxes;
    std::vector<Flag> flags;
    Coloring coloring = Coloring::Operator;
    bool isOfRepair = false;
    double lowest = 0;  ///< The range of the positive, finite figures; both are 0 if there are none.
    double highest = 0;

    /// A figure's place in that range, on a logarithmic scale from 0 to 1.
    [[nodiscard]] double fraction(double figure) const;
};

[[nodiscard]] DiagramMarks markDiagram(const layout::Diagram& diagram, const GraphFacts& facts, Coloring coloring,
                                       std::span<const GraphSelection> found = {});

/// Whether the stop is about a node that failed or made a bad number, not about the one that runs next.
[[nodiscard]] bool blamesNode(const Stop& stop);

}  // namespace graphstep

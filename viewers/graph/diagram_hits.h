#pragma once

#include <QPointF>
#include <QString>

#include "core/layout/diagram.h"
#include "viewers/graph/graph_facts.h"

namespace graphstep {

/// The part of a diagram under a point.
struct Hit {
    enum class Kind : std::uint8_t { Nothing, Box, Value, Stub, Body, BreakpointSpot, ScopeToggle };

    Kind kind = Kind::Nothing;
    layout::BoxId box = layout::noBox;
    ValueId value = noValue;
    int body = -1;
    layout::ScopeId scope = layout::rootScope;  ///< The scope to toggle, or else the innermost frame around the point.

    bool operator==(const Hit&) const = default;
};

/// `slack` is how far from a line a point may be.
[[nodiscard]] Hit hitTest(const layout::Diagram& diagram, QPointF point, double slack);
/// The node or group box nearest to a point, or noBox.
[[nodiscard]] layout::BoxId nearestBox(const layout::Diagram& diagram, QPointF point);
/// The box that an arrow key leads to: along a link for up and down, and to the nearest box for left and right.
[[nodiscard]] layout::BoxId neighborBox(const layout::Diagram& diagram, layout::BoxId from, int key);
/// The node or value that a box stands for; empty for a group.
[[nodiscard]] GraphSelection selectionOf(const layout::Diagram& diagram, layout::BoxId box);
/// A node's box, or a group's first node. noNode for other boxes.
[[nodiscard]] NodeId leadingNode(const layout::Diagram& diagram, layout::BoxId box);
/// Rich text, with the model's names escaped.
[[nodiscard]] QString toolTipFor(const layout::Diagram& diagram, const GraphFacts& facts, const Hit& hit);

}  // namespace graphstep

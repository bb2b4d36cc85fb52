#pragma once

#include <QRectF>
#include <unordered_set>

#include "viewers/graph/diagram_marks.h"

class QPainter;

namespace graphstep {

struct ThemeColors;

/// What the user has picked or points at.
struct Highlight {
    layout::BoxId box = layout::noBox;
    ValueId value = noValue;  ///< Picks its lines, and its row where it is folded.
    std::unordered_set<layout::BoxId> producers;
    std::unordered_set<layout::BoxId> consumers;
    std::unordered_set<ValueId> inputs;
    std::unordered_set<ValueId> outputs;
    layout::BoxId hoveredBox = layout::noBox;
    ValueId hoveredValue = noValue;

    [[nodiscard]] static Highlight of(const layout::Diagram& diagram, layout::BoxId box, ValueId value);
};

struct Scene {
    const layout::Diagram& diagram;
    const DiagramMarks& marks;
    const GraphFacts& facts;
    const ThemeColors& colors;
    const Highlight& highlight;
};

/// Paints what lies in `visible`, in the diagram's coordinates. `zoom` chooses the level of detail.
void paintDiagram(QPainter& painter, const Scene& scene, const QRectF& visible, double zoom);

/// Where a click sets a breakpoint on a box.
[[nodiscard]] QRectF breakpointSpot(const layout::Box& box);

}  // namespace graphstep

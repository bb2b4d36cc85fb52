#pragma once

#include <vector>

#include "core/layout/diagram.h"

namespace graphstep::layout {

/// Orders the boxes from top to bottom and cuts them into bands where few values cross. Links that would point upwards
/// or run very far become stubs, whose boxes join the diagram. Fills in Band::boxes, and returns the lines to draw,
/// which all point downwards.
[[nodiscard]] std::vector<Link> partition(Diagram& diagram, const MeasureText& measure);

}  // namespace graphstep::layout

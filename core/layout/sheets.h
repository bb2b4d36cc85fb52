#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/graph/model.h"
#include "core/layout/diagram.h"

namespace graphstep::layout {

inline constexpr int sheetTitleHeight = 32;

/// A diagram's place in an exported picture.
struct Sheet {
    DiagramPointer diagram;
    std::string title;  ///< Written above it; empty for the main graph.
    Point origin;
};

/// The main graph as it first opens or, with `expandAll`, with every scope open and every body beside it.
[[nodiscard]] std::vector<Sheet> layOutModel(const ModelPointer& model, bool expandAll, const MeasureText& measure);

/// The boxes, edges and curves, as docs/graph-view.md describes them.
[[nodiscard]] std::string toJson(std::span<const Sheet> sheets);
/// The boxes and edges without their places, for Graphviz's own tools.
[[nodiscard]] std::string toDot(std::span<const Sheet> sheets);

}  // namespace graphstep::layout

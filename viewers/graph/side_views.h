#pragma once

class QWidget;

namespace graphstep {

class GraphNavigator;

/// The scopes, nodes and bodies of the graph that is shown, as a tree that follows the selection.
[[nodiscard]] QWidget* makeOutlineTree(GraphNavigator& navigator);
/// Every node of the model with its figures, sortable by each.
[[nodiscard]] QWidget* makeNodeTable(GraphNavigator& navigator);

}  // namespace graphstep

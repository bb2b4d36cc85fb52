#pragma once

#include <functional>

#include "viewers/graph/graph_selection.h"

class QWidget;

// Lists that follow a debugger by themselves.
namespace graphstep {

class Debugger;
using ChooseTarget = std::function<void(const GraphSelection&)>;

/// The bodies and iterations that the run is in, innermost first.
[[nodiscard]] QWidget* makeCallStack(Debugger& debugger, const ChooseTarget& choose);
/// The model's diagnostics, worst first.
[[nodiscard]] QWidget* makeProblems(Debugger& debugger, const ChooseTarget& choose);
/// The values that the user has changed or supplied, with a button to undo each.
[[nodiscard]] QWidget* makeEdits(Debugger& debugger, const ChooseTarget& choose);

}  // namespace graphstep

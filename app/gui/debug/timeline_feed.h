#pragma once

class QWidget;

namespace graphstep {

class Debugger;

/// A timeline that follows a debugger, and moves it.
[[nodiscard]] QWidget* makeTimeline(Debugger& debugger);

}  // namespace graphstep

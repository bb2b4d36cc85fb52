#pragma once

#include <optional>
#include <string>

#include "executors/session.h"

// Moves that the window makes out of a session's own. They pass over breakpoints, and end early at a failure or a
// pause.
namespace graphstep {

/// Runs or goes back until `cursor` steps are done, and on into the bodies that lead to `next` if that is not null.
void moveTo(Session& session, std::int64_t cursor, const Node* next, RunControl& control);
/// Until `node` is next: for the first time, or in its last pass before the cursor `before`.
void moveBefore(Session& session, const Node& node, std::optional<std::int64_t> before, RunControl& control);
/// Until `node` has run.
void movePast(Session& session, const Node& node, RunControl& control);

/// The node of the step before the cursor, not counting the constants that a single step passes over. Empty at the
/// start.
[[nodiscard]] std::string lastNodeOf(const RunHistory& run, const Snapshot& now);

}  // namespace graphstep

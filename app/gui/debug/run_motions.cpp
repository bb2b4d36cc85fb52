#include "app/gui/debug/run_motions.h"

#include <unordered_set>

namespace graphstep {
namespace {

bool canGoOn(const Stop& stop) {
    return stop.reason < StopReason::Paused;
}

/// Whether it got there.
bool runToNode(Session& session, const Node& node, RunControl& control) {
    while (session.snapshot()->current() != &node) {
        if (!canGoOn(session.runTo(node, &control))) {
            return false;
        }
    }
    return true;
}

}  // namespace

void moveTo(Session& session, std::int64_t cursor, const Node* next, RunControl& control) {
    while (session.cursor() < cursor && canGoOn(session.advance(Motion::Into, &control))) {
    }
    if (session.cursor() > cursor) {
        session.seek(cursor);
    }
    for (const Node* at = session.snapshot()->current();
         next != nullptr && at != nullptr && at != next && !at->bodies.empty() && session.cursor() == cursor;
         at = session.snapshot()->current()) {
        if (!canGoOn(session.advance(Motion::Into, &control))) {
            return;
        }
    }
}

void moveBefore(Session& session, const Node& node, std::optional<std::int64_t> before, RunControl& control) {
    if (!before) {
        runToNode(session, node, control);
        return;
    }
    moveTo(session, *before, nullptr, control);
    for (std::int64_t step = session.cursor() - 1; step >= 0 && session.cursor() == *before; --step) {
        if (session.step(step).node == node.name) {
            session.seek(step);
        }
    }
}

void movePast(Session& session, const Node& node, RunControl& control) {
    if (!runToNode(session, node, control)) {
        return;
    }
    const std::size_t depth = session.snapshot()->stack.size();
    for (Motion motion = Motion::Over;
         canGoOn(session.advance(motion, &control)) && session.snapshot()->stack.size() > depth;) {
        motion = Motion::Out;
    }
}

std::string lastNodeOf(const RunHistory& run, const Snapshot& now) {
    // A trace is replayed step by step, and a stop after a node is about that node, constant or not.
    const bool passesConstants = dynamic_cast<const Session*>(&run) != nullptr;
    std::unordered_set<std::string_view> constants;
    for (const Graph* graph : passesConstants ? allGraphs(now.model->graph) : std::vector<const Graph*>()) {
        for (const Node& node : graph->nodes) {
            if (node.isConstant && node.name != now.stop.node) {
                constants.insert(node.name);
            }
        }
    }
    for (std::int64_t step = run.cursor() - 1; step >= 0; --step) {
        if (std::string node = run.step(step).node; !constants.contains(node)) {
            return node;
        }
    }
    return {};
}

}  // namespace graphstep

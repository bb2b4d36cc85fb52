#include "executors/debugger/stop_rules.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/graph/python_source.h"
#include "executors/debugger/non_finite.h"

namespace graphstep {
namespace {

/// A line of Python stops a run once, as it arrives there. A condition is tested on all that the line computes.
bool isAtPlace(const Breakpoint& breakpoint, const Position& position) {
    if (breakpoint.node.empty() || breakpoint.node == position.node->name) {
        return true;
    }
    const std::optional<PythonLine> line = PythonLine::parse(breakpoint.node);
    return line && (breakpoint.stopsAfter() ? line->made(*position.node)
                                            : line->startsAt(*position.activation->graph, *position.node));
}

bool selects(const Breakpoint& breakpoint, const Position& position) {
    return breakpoint.enabled && isAtPlace(breakpoint, position) &&
           (breakpoint.op.empty() || toLower(breakpoint.op) == toLower(position.node->op)) &&
           (!breakpoint.iteration || breakpoint.iteration == position.activation->innermostIteration());
}

/// A node makes a NaN if none was passed to it by another node. One in an input or a weight shows at its first user.
std::optional<Stop> stopAtMaker(NonFinite kind, const Event& step, TensorCache& cache) {
    const auto output = std::ranges::find_if(
        step.outputs, [&](const SlotPointer& slot) { return slot && holds(kind, *cache.summary(*slot)); });
    const auto isPassedOn = [&](const SlotPointer& slot) {
        return slot && slot->root().isComputed && holds(kind, *cache.summary(*slot));
    };
    const bool ranBodies = !step.position.isNodeStart;
    if (output == step.outputs.end() || step.node().isConstant ||
        std::ranges::any_of(ranBodies ? step.outputs : step.inputs, isPassedOn)) {
        return std::nullopt;
    }
    return Stop{kind == NonFinite::NaN ? StopReason::NaN : StopReason::Inf, step.node().name,
                explainStep(kind, step, output - step.outputs.begin(), cache)};
}

}  // namespace

std::optional<Stop> stopBefore(std::span<const Breakpoint> breakpoints, const Position& position) {
    for (const Breakpoint& breakpoint : breakpoints) {
        if (!breakpoint.stopsAfter() && selects(breakpoint, position)) {
            return Stop{StopReason::Breakpoint, position.node->name, "breakpoint " + describe(breakpoint)};
        }
    }
    return std::nullopt;
}

std::optional<Stop> stopAfter(std::span<const Breakpoint> breakpoints, const Event& step, TensorCache& cache) {
    for (const Breakpoint& breakpoint : breakpoints) {
        if (!breakpoint.stopsAfter() || !selects(breakpoint, step.position)) {
            continue;
        }
        const auto met = std::ranges::find_if(step.outputs, [&](const SlotPointer& slot) {
            return slot && (!breakpoint.condition ||
                            (cache.summary(*slot)->stats && breakpoint.condition->holds(*cache.summary(*slot)->stats)));
        });
        if (met == step.outputs.end()) {
            continue;
        }
        if (breakpoint.trigger == Breakpoint::Trigger::None) {
            const std::string& tensor = step.graph().value(step.node().outputs[met - step.outputs.begin()]).name();
            return Stop{StopReason::Breakpoint, step.node().name,
                        text("breakpoint {}, met by '{}'", describe(breakpoint), tensor)};
        }
        if (auto stop = stopAtMaker(breakpoint.trigger == Breakpoint::Trigger::NaN ? NonFinite::NaN : NonFinite::Inf,
                                    step, cache)) {
            return stop;
        }
    }
    return std::nullopt;
}

Stop stopFor(const Error& error, const Position& position) {
    const std::string node = position.node != nullptr ? position.node->name : std::string();
    if (error.kind() == ErrorKind::Cancelled) {
        return {StopReason::Paused, node};
    }
    return {error.kind() == ErrorKind::Unsupported ? StopReason::Unsupported : StopReason::Error, node, error.what()};
}

}  // namespace graphstep

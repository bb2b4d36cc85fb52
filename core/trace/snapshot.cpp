#include "core/trace/snapshot.h"

namespace graphstep {

std::string_view name(StopReason reason) {
    switch (reason) {
        case StopReason::Start:
            return "start";
        case StopReason::Step:
            return "step";
        case StopReason::Breakpoint:
            return "breakpoint";
        case StopReason::NaN:
            return "nan";
        case StopReason::Inf:
            return "inf";
        case StopReason::Paused:
            return "paused";
        case StopReason::Error:
            return "error";
        case StopReason::Unsupported:
            return "unsupported";
        case StopReason::Finished:
            return "finished";
    }
    return {};
}

NodeProgress Snapshot::progress(const Graph& graph, NodeId node) const {
    const auto found = graphs.find(&graph);
    return found != graphs.end() && node != noNode ? found->second.nodes[node] : NodeProgress{};
}

const ValueSummary* Snapshot::summary(const Graph& graph, ValueId value) const {
    const auto found = graphs.find(&graph);
    return found != graphs.end() && value != noValue ? found->second.values[value].get() : nullptr;
}

}  // namespace graphstep

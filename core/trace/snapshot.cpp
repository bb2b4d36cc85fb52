#include "core/trace/snapshot.h"

#include <array>

namespace graphstep {

std::string_view name(StopReason reason) {
    constexpr std::array<std::string_view, 9> names{"start",  "step",  "breakpoint",  "nan",     "inf",
                                                    "paused", "error", "unsupported", "finished"};
    return names[std::size_t(reason)];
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

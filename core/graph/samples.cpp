#include "core/graph/samples.h"

#include <string_view>

#include "core/graph/graph_builder.h"

namespace graphstep {
namespace {

constexpr std::string_view suffix = " (saved sample)";

}  // namespace

void addSample(Graph& graph, ValueId input, Weight::Pointer sample) {
    addValue(graph, graph.value(input).name() + std::string(suffix), {}, std::move(sample));
}

Weight::Pointer sampleOf(const Graph& graph, const ValueInfo& input) {
    const ValueId id = graph.findValue(input.name() + std::string(suffix));
    return id != noValue && isSample(graph.value(id)) ? graph.value(id).weight : nullptr;
}

bool isSample(const ValueInfo& value) {
    return value.weight && value.consumers.empty() && value.name().ends_with(suffix);
}

}  // namespace graphstep

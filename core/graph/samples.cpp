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

std::map<std::string, Weight::Pointer> samplesOf(const Graph& graph) {
    std::map<std::string, Weight::Pointer> samples;
    for (const ValueInfo& value : graph.values) {
        if (isSample(value)) {
            samples.emplace(value.name().substr(0, value.name().size() - suffix.size()), value.weight);
        }
    }
    return samples;
}

bool isSample(const ValueInfo& value) {
    return value.weight && value.consumers.empty() && value.name().ends_with(suffix);
}

}  // namespace graphstep

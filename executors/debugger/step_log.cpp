#include "executors/debugger/step_log.h"

#include <algorithm>

namespace graphstep {
namespace {

/// The last of the ascending `items` whose moment is at most `moment`, or null.
template <typename Items, typename Projection = std::identity>
auto lastUpTo(const Items& items, std::size_t moment, Projection projection = {}) {
    const auto later = std::ranges::upper_bound(items, moment, {}, projection);
    return later == items.begin() ? nullptr : &*(later - 1);
}

template <typename Items, typename Projection = std::identity>
void eraseAfter(Items& items, std::size_t moment, Projection projection = {}) {
    items.erase(std::ranges::upper_bound(items, moment, {}, projection), items.end());
}

std::int64_t loopBytesOf(const Event& event) {
    // As measured, with the allocator's share. An output has a slot, a recipe, a summary and entries in the indices.
    constexpr std::int64_t perEvent = 300;
    constexpr std::int64_t perInput = 32;
    constexpr std::int64_t perOutput = 800;
    const Activation& pass = event.isStep() ? *event.position.activation : *event.entered;
    return pass.innermostIteration()
               ? perEvent + perInput * std::ssize(event.inputs) + perOutput * std::ssize(event.outputs)
               : 0;
}

}  // namespace

StepLog::StepLog(const Graph& main) {
    enter(main);
}

void StepLog::enter(const Graph& graph) {
    GraphHistory& history = graphs_[&graph];
    history.nodes.resize(graph.nodes.size());
    history.entries.push_back(end());
}

void StepLog::append(Event appended) {
    const Event& event = events_.emplace_back(std::move(appended));
    elapsedUs_.push_back(elapsedUs_.back() + event.durationUs);
    loopBytes_ += loopBytesOf(event);
    std::vector<ValueId> ids = event.isStep() ? event.node().outputs : event.entered->graph->inputs;
    if (event.isStep()) {
        stepEvents_.push_back(end() - 1);
        graphs_[&event.graph()].nodes[event.position.node - event.graph().nodes.data()].push_back(end());
    } else {
        enter(*event.entered->graph);
        ids.insert(ids.end(), event.entered->graph->captures.begin(), event.entered->graph->captures.end());
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
        if (event.outputs[i]) {
            bind({event.isStep() ? event.position.activation : event.entered, ids[i], event.outputs[i]});
        }
    }
}

void StepLog::bind(Binding binding) {
    std::vector<Entry>& entries = values_[&binding.activation->graph->value(binding.value)];
    if (entries.empty() || entries.back().moment != end() || entries.back().binding.slot != binding.slot) {
        entries.push_back({end(), std::move(binding)});
    }
}

void StepLog::truncate(std::size_t moment) {
    stepEvents_.resize(stepsBefore(moment));
    elapsedUs_.resize(moment + 1);
    for (; end() > moment; events_.pop_back()) {
        loopBytes_ -= loopBytesOf(events_.back());
    }
    for (auto& [info, entries] : values_) {
        eraseAfter(entries, moment, &Entry::moment);
    }
    for (auto& [graph, history] : graphs_) {
        eraseAfter(history.entries, moment);
        for (std::vector<std::size_t>& moments : history.nodes) {
            eraseAfter(moments, moment);
        }
    }
}

std::int64_t StepLog::stepsBefore(std::size_t moment) const {
    return std::ranges::lower_bound(stepEvents_, moment) - stepEvents_.begin();
}

std::span<const StepLog::Entry> StepLog::history(const ValueInfo& info) const {
    const auto found = values_.find(&info);
    return found != values_.end() ? std::span(found->second) : std::span<const Entry>();
}

const StepLog::Entry* StepLog::latest(const ValueInfo& info, std::size_t moment) const {
    return lastUpTo(history(info), moment, &Entry::moment);
}

std::unordered_map<const Graph*, GraphProgress> StepLog::progress(std::size_t moment) const {
    std::unordered_map<const Graph*, GraphProgress> all;
    for (const auto& [graph, history] : graphs_) {
        const std::size_t* entry = lastUpTo(history.entries, moment);
        if (entry == nullptr) {
            continue;
        }
        GraphProgress& pass = all[graph];
        pass.nodes.resize(graph->nodes.size());
        pass.values.resize(graph->values.size());
        // A node's time runs from the end of the one before it, and so includes its bodies.
        std::size_t start = *entry;
        for (std::size_t id = 0; id < pass.nodes.size(); ++id) {
            if (const std::size_t* after = lastUpTo(history.nodes[id], moment); after != nullptr && *after > *entry) {
                pass.nodes[id] = {.executed = true, .durationUs = elapsedUs_[*after] - elapsedUs_[start]};
                start = *after;
            }
        }
        for (std::size_t id = 0; id < pass.values.size(); ++id) {
            if (const Entry* value = latest(graph->values[id], moment); value != nullptr && value->moment >= *entry) {
                pass.values[id] = value->binding.slot->root().summary;
            }
        }
    }
    return all;
}

}  // namespace graphstep

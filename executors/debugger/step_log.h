#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/trace/snapshot.h"
#include "executors/debugger/machine.h"

namespace graphstep {

/// The events of a run in order, indexed by tensor and by node. A moment is a count of events from the start.
class StepLog {
public:
    /// A binding, and the first moment at which it can be seen.
    struct Entry {
        std::size_t moment = 0;
        Binding binding;
    };

    explicit StepLog(const Graph& main);

    void append(Event event);
    /// Records a value that appears at the present end without a step: an input, or the user's replacement.
    void bind(Binding binding);
    /// Forgets all after `moment`.
    void truncate(std::size_t moment);

    [[nodiscard]] std::size_t end() const { return events_.size(); }
    /// About what the events inside loops take, with their slots. The size of the graph bounds all others.
    [[nodiscard]] std::int64_t loopBytes() const { return loopBytes_; }
    [[nodiscard]] const Event& event(std::size_t index) const { return events_[index]; }
    [[nodiscard]] std::int64_t stepsBefore(std::size_t moment) const;
    [[nodiscard]] std::size_t eventOfStep(std::int64_t step) const { return stepEvents_[step]; }

    [[nodiscard]] std::span<const Entry> history(const ValueInfo& info) const;
    /// Null if the tensor has no value yet.
    [[nodiscard]] const Entry* latest(const ValueInfo& info, std::size_t moment) const;
    /// The latest pass through each graph that has been entered by then.
    [[nodiscard]] std::unordered_map<const Graph*, GraphProgress> progress(std::size_t moment) const;

private:
    struct GraphHistory {
        std::vector<std::size_t> entries;             ///< The moments at which passes begin.
        std::vector<std::vector<std::size_t>> nodes;  ///< By NodeId, the moments just after its steps.
    };

    void enter(const Graph& graph);

    std::deque<Event> events_;
    std::vector<std::size_t> stepEvents_;
    std::vector<double> elapsedUs_{0};  ///< By moment.
    std::unordered_map<const ValueInfo*, std::vector<Entry>> values_;
    std::unordered_map<const Graph*, GraphHistory> graphs_;
    std::int64_t loopBytes_ = 0;
};

}  // namespace graphstep

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "core/formats/arrays/npz.h"
#include "core/trace/run_history.h"
#include "core/trace/trace_reader.h"

namespace graphstep {

/// A saved trace laid over a model, to be walked like a session. It computes nothing. For one thread at a time.
class TraceReplay : public RunHistory {
public:
    /// Starts at the trace's end. Fails, saying where, unless every step is a node of the model with the same operator
    /// and tensors. `elements` is the trace's .npz, or null.
    TraceReplay(std::shared_ptr<const SavedTrace> trace, ModelPointer model,
                std::shared_ptr<const arrays::NpzReader> elements);

    Stop advance(Motion motion);
    /// Goes on until `node` is next, or to the end.
    Stop runTo(const Node& node);
    Stop seek(std::int64_t steps) override;

    [[nodiscard]] const ModelPointer& model() const { return model_; }
    [[nodiscard]] SnapshotPointer snapshot() const override;
    [[nodiscard]] std::int64_t cursor() const override { return at_.step; }
    [[nodiscard]] std::int64_t stepCount() const override { return std::ssize(trace_->steps); }
    [[nodiscard]] StepRecord step(std::int64_t index) const override { return trace_->steps.at(index); }
    [[nodiscard]] Value value(const ValueInfo& info) override;
    [[nodiscard]] std::vector<Occurrence> occurrences(const ValueInfo& info) const override;
    /// Fails if the .npz holds other elements than the trace describes.
    [[nodiscard]] Value value(const ValueInfo& info, std::size_t occurrence) override;

private:
    /// Before a step. A node with bodies and the first node inside them are two positions before one step.
    struct Position {
        std::int64_t step = 0;
        std::size_t depth = 0;
    };
    struct Place {
        /// Outermost first. It ends early inside an operator that ran by its definition, which the model does not own.
        std::vector<StackFrame> stack;
        std::size_t entered = 0;  ///< The levels whose nodes began before this step.
    };
    struct Recorded {
        std::int64_t cursor;
        const ValueSummary* summary;
        const std::string* key;
    };
    class Names;

    void place(std::int64_t index, Names& names);
    [[nodiscard]] bool isStoppable(Position position) const;
    Stop forward(const std::function<bool(const Node&, std::size_t depth)>& isGoal);
    [[nodiscard]] Stop stop() const;
    [[nodiscard]] std::vector<StackFrame> stack() const;
    [[nodiscard]] GraphProgress progress(const Graph& graph, const std::vector<StackFrame>& stack) const;
    /// A capture stands for the tensor outside.
    [[nodiscard]] const ValueInfo& original(const ValueInfo& info) const;
    [[nodiscard]] std::span<const Recorded> history(const ValueInfo& info) const;
    [[nodiscard]] const Recorded* latest(const ValueInfo& info) const;
    [[nodiscard]] Value load(const Recorded& recorded) const;

    std::shared_ptr<const SavedTrace> trace_;
    ModelPointer model_;
    std::shared_ptr<const arrays::NpzReader> elements_;
    std::unordered_map<std::string_view, std::size_t> keys_;
    std::vector<Place> places_;  ///< By step.
    std::unordered_map<const Graph*, std::vector<std::int64_t>> stepsIn_;
    std::unordered_map<const ValueInfo*, std::vector<Recorded>> values_;
    std::unordered_map<const ValueInfo*, const ValueInfo*> captured_;
    Position at_;
};

}  // namespace graphstep

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/trace/run_history.h"
#include "core/trace/trace_options.h"
#include "executors/debugger/breakpoint.h"
#include "executors/debugger/explanation.h"
#include "executors/inputs/feeds.h"

namespace graphstep {

struct SessionOptions {
    /// Bytes of tensors and of loops' steps to keep. Past it, old tensors are dropped and recomputed when asked for.
    std::int64_t memoryBudget = std::int64_t{2} << 30;
    /// Whether single steps pass over constant nodes, as suits a view that does not draw them.
    bool stepOverConstants = false;
    /// A loop whose steps do not fit the budget stops the run. With this, the node of the main graph that holds it
    /// becomes one step instead, as do all later ones that hold a loop, and no breakpoint inside them is met.
    bool foldsLongLoops = false;
    /// Without this, a snapshot or an occurrence has no summary for a weight that a constant node gives.
    bool summarizesWeights = true;
};

struct Fold;

/// Lets another thread watch and stop long work.
struct RunControl {
    std::atomic<bool> pause = false;  ///< Checked between nodes and between a kernel's tiles. The caller clears it.
    /// Called on the running thread after each step, with the share of the main graph that is done.
    std::function<void(const Node& node, double fraction)> onStep;
};

/// A run of one model that can be walked both ways. Synchronous, and for one thread at a time.
/// Failures of nodes are stops; other failures are thrown as Error and leave the session as it was.
class Session final : public RunHistory {
public:
    /// Fails if the model cannot run at all or an input cannot be used. Unsupported operators fail only when reached.
    Session(ModelPointer model, const Feeds& feeds, SessionOptions options = {});
    ~Session() override;

    [[nodiscard]] const Model& model() const;
    [[nodiscard]] const BoundInputs& inputs() const;

    /// Going forward over steps that have run only moves the cursor.
    Stop advance(Motion motion, RunControl* control = nullptr);
    /// Continues until `node` is next to run, or an earlier stop.
    Stop runTo(const Node& node, RunControl* control = nullptr);
    Stop seek(std::int64_t steps) override;
    /// Forgets the run and its edits, and stops before the first node. Breakpoints and a model's variables stay.
    void restart();
    /// The same, with the variables as this run found them, so that it can be repeated.
    void rewind();
    void setBreakpoints(std::vector<Breakpoint> breakpoints);

    [[nodiscard]] SnapshotPointer snapshot() const override;
    [[nodiscard]] std::int64_t cursor() const override;
    [[nodiscard]] std::int64_t stepCount() const override;
    [[nodiscard]] StepRecord step(std::int64_t index) const override;

    /// The tensor that a name means at the cursor: the latest to get a value. Fails with the nearest name if none.
    [[nodiscard]] const ValueInfo& findValue(const std::string& name) const;
    /// The latest value before the cursor, recomputed if it was dropped. Weights always have one. Absent if none.
    [[nodiscard]] Value value(const ValueInfo& info) override;
    [[nodiscard]] std::vector<Occurrence> occurrences(const ValueInfo& info) const override;
    [[nodiscard]] Value value(const ValueInfo& info, std::size_t occurrence) override;

    /// Null unless the node has run as one step; see SessionOptions::foldsLongLoops.
    [[nodiscard]] const Fold* foldOf(const Node& node) const;
    /// stepCount() and the steps inside folds.
    [[nodiscard]] std::int64_t stepsTaken() const;

    /// Makes room for other work. The budget stays as it is.
    void shrinkCacheTo(std::int64_t bytes);

    /// Replaces the latest value before the cursor and forgets the steps after the cursor. Another shape is refused;
    /// another type is converted as an input's would be.
    void replace(const ValueInfo& info, const Tensor& tensor);
    /// Gives the outputs of the next node instead of computing them, to get past an unsupported operator.
    Stop supply(const Values& outputs);

    /// Follows the tensor's first NaN, or else its first infinity, back to where it arose. None if it has neither.
    [[nodiscard]] std::optional<Explanation> explain(const ValueInfo& info);

    /// Writes the steps executed so far.
    void exportTrace(const std::string& path, const TraceOptions& options = {}, RunControl* control = nullptr);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace graphstep

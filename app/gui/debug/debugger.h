#pragma once

#include <QObject>
#include <memory>
#include <vector>

#include "app/gui/debug/run_edit.h"
#include "app/gui/debug/run_handover.h"
#include "app/gui/shell/settings.h"
#include "core/trace/opened_trace.h"
#include "executors/ops/op_table.h"
#include "executors/session.h"
#include "viewers/graph/graph_selection.h"
#include "viewers/work_queue.h"

namespace graphstep {

inline constexpr auto needsLiveRun = "This needs a live run, and a trace only replays one. Open the model to use it.";

/// What is worked out once, when a model opens.
struct ModelFacts {
    std::vector<Diagnostic> diagnostics;
    std::vector<UnsupportedOperator> unsupported;
    ModelTotals totals;
    QString path;  ///< Of the file that was opened: the model or the trace.
    std::optional<TraceOrigin> trace;
    /// Of a run that a comparison has handed over, until other inputs are chosen: those of its inputs that were
    /// generated.
    std::optional<std::vector<std::string>> handedSynthetic;
    KnownTypesPointer handedTypes;
};

/// The open model and its run, as the GUI thread sees them. The Session lives on the engine thread and starts with
/// the first thing that needs it; no call here waits for it. A saved trace takes the Session's place.
class Debugger : public QObject {
    Q_OBJECT

public:
    using Reply = WorkQueue::Reply;
    using Failure = WorkQueue::Failure;
    using Command = std::function<Reply(Session&, RunControl&)>;

    struct Progress {
        QString title;
        double fraction = -1;  ///< Negative when it is not known.
    };

    explicit Debugger(QObject* parent = nullptr);
    ~Debugger() override;

    /// Opens a model or a trace; what is open stays if that fails. `companion` is a model's weights file or a trace's
    /// model; without it, the remembered or the recorded one is taken. Without `signature`, a file that is open already
    /// keeps its entry point.
    void open(const QString& path, const QString& companion = {}, std::string signature = {});
    /// Opens the model again with the weights that lie beside it, in place of a file that the user chose.
    void forgetWeightsFile();
    /// Opens a model that is read already, and runs it to a node. Ends with reached().
    void take(RunHandover run);
    /// Starts afresh on the open model as if what graphstep does not read were not there, until it is opened again.
    void runLeniently();
    void close();

    [[nodiscard]] const ModelPointer& model() const { return model_; }
    [[nodiscard]] const ModelFacts& facts() const { return facts_; }
    [[nodiscard]] const ModelSettings& remembered() const { return remembered_; }
    /// Null until the run has started.
    [[nodiscard]] const SnapshotPointer& snapshot() const { return snapshot_; }
    /// See lastNodeOf().
    [[nodiscard]] const std::string& lastNode() const { return lastNode_; }
    /// Conversions made to the inputs, and feeds ignored.
    [[nodiscard]] const std::vector<std::string>& inputNotes() const { return inputNotes_; }
    /// What the user has replaced or supplied since the run started, in the order of the run.
    [[nodiscard]] const std::vector<RunEdit>& edits() const { return edits_; }
    [[nodiscard]] bool isTrace() const { return facts_.trace.has_value(); }
    /// Whether nodes can be computed, as inputs, breakpoints, edits and explanations need.
    [[nodiscard]] bool canRun() const { return model_ && model_->cannotRun.empty() && !isTrace(); }
    [[nodiscard]] bool canStep() const { return canRun() || isTrace(); }

    /// Starts a new run on these inputs. If they cannot be used, the old run is kept.
    void setInputs(const InputChoices& inputs, Reply accepted = {}, Failure refused = {});
    /// Before a run: puts `inputs` in the place of the remembered ones, which stay stored until setInputs(). A script's
    /// files are gone by the next time that the model is opened.
    void borrowInputs(const InputChoices& inputs);
    [[nodiscard]] bool hasBorrowedInputs() const { return storedInputs_.has_value(); }
    /// They take effect at once, also during a run.
    void setBreakpoints(std::vector<Breakpoint> breakpoints);
    void setWatches(std::vector<std::string> watches);
    void rememberLabelsFile(const QString& path);

    void start();
    void advance(Motion motion);
    /// Ends with reached() if it gets there.
    void runTo(const Node& node);
    /// Runs until the value is made, whatever the breakpoints, and leaves the selection alone.
    void compute(const GraphSelection& value);
    void seek(std::int64_t steps);
    void restart();
    /// Replaces a tensor with what `change` makes of it on the engine thread. If every node that uses it has run, the
    /// cursor first goes back to where the tensor got its value.
    void replace(const GraphSelection& value, const QString& description,
                 const std::function<Tensor(const Tensor&)>& change);
    /// Takes the next node's outputs from `outputsOf`, on the engine thread, instead of computing them.
    void supply(const QString& description, const std::function<Values(const Graph&, const Node&)>& outputsOf);
    /// Runs again up to the cursor, with every edit but this one.
    void undo(std::size_t index);
    /// Finds where a tensor's NaN or infinity arose. If a loop has since overwritten that value, moves back to it.
    void explain(const ValueInfo& info, const std::function<void(const std::optional<Explanation>&)>& present);
    /// Runs a long command that leaves the run as it is, with progress, and open to interrupt().
    void perform(const QString& title, Command command);
    /// Reads from the run; which is null if it has not started. A newer query of the same key drops this one.
    void query(const QString& key, std::function<Reply(RunHistory*)> read, Failure failure = {});
    /// Pauses the run and cancels every other command.
    void interrupt();

    /// Whether a command is under way; queries do not count.
    [[nodiscard]] bool isBusy() const { return !tasks_.empty(); }
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }
    [[nodiscard]] Progress progress() const;

signals:
    void modelChanged();
    /// Follows modelChanged(), for what must wait until every view has the new model.
    void modelShown();
    /// `moved` is false when the selection should stay as it is.
    void snapshotChanged(bool moved);
    /// The node that was asked for is next. Follows snapshotChanged().
    void reached();
    /// Comes before snapshotChanged().
    void editsChanged();
    void inputsChanged();
    void breakpointsChanged();
    void watchesChanged();
    void busyChanged();
    void openFailed(const QString& path, const QString& message);
    /// The inputs cannot be used, so the run did not start.
    void startFailed(const QString& message);
    void failed(const QString& message);

private:
    struct Engine;
    struct Task;

    void startTask(const QString& title, std::function<Reply(Task&)> work, Failure failure = {});
    /// Like perform(), and publishes the run afterwards. `goal` is the node that should then be next, if there is one.
    void move(const QString& title, std::function<void(Engine&, Task&)> motion, const Node* goal = nullptr);
    void edit(const QString& title, bool moves, const std::function<RunEdit(Session&)>& change);
    void setEdits(std::vector<RunEdit> edits);
    /// Call on the engine thread; the reply shows the run's present state to the GUI.
    [[nodiscard]] Reply publish(const RunHistory& run, bool moved);
    [[nodiscard]] Reply readTrace(const QString& path, const QString& modelPath, const Task& task);
    void adopt(ModelPointer model, ModelFacts facts, ModelSettings remembered, std::shared_ptr<TraceReplay> replay = {},
               std::optional<Feeds> handedOver = {});
    void remember();

    ModelPointer model_;
    ModelFacts facts_;
    ModelSettings remembered_;
    std::optional<InputChoices> storedInputs_;  ///< While those of `remembered_` are borrowed.
    SnapshotPointer snapshot_;
    std::string lastNode_;
    std::vector<std::string> inputNotes_;
    std::vector<RunEdit> edits_;

    std::shared_ptr<Engine> engine_;
    std::vector<std::shared_ptr<Task>> tasks_;
    WorkQueue queue_;
};

}  // namespace graphstep

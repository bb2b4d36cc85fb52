#pragma once

#include <QObject>

#include "app/gui/debug/run_handover.h"
#include "app/gui/diff/pair_reading.h"
#include "core/trace/snapshot.h"
#include "executors/engines/engine.h"
#include "executors/inputs/input_choices.h"
#include "viewers/diff/pair_index.h"
#include "viewers/diff/pair_tensors.h"
#include "viewers/graph/graph_facts.h"
#include "viewers/work_queue.h"

namespace graphstep {

struct CompareRequest {
    ModelPointer a;
    QString b;    ///< A model, a dump or a trace.
    QString map;  ///< May be empty.
    InputChoices inputs;
    std::array<EngineKind, 2> engines{};  ///< By Side.
    QString samples;                      ///< May be empty.
    bool probesGivenInputs = false;
    QStringList outputs;     ///< Those of A that matter. Empty for all.
    bool isLenient = false;  ///< Whether B runs as if what graphstep does not read were not there.
};

/// A comparison as the GUI thread sees it. The work is done on a thread of its own; no call here waits for it.
class Comparer : public QObject {
    Q_OBJECT

public:
    struct Progress {
        QString stage;
        double fraction = -1;  ///< Negative when it is not known.
    };
    struct PairView {
        PairTensors tensors;
        std::array<SnapshotPointer, 2> snapshots;  ///< Null for a side that has no run.
    };

    /// Takes the place of the comparison before, finished or not.
    void start(CompareRequest request);
    void cancel();
    void close();

    /// Compares on one sample of the set, or with none, returns to the whole. Ends with finished().
    void showSample(std::optional<std::size_t> sample, WorkQueue::Failure failure);

    /// Moves both runs to just after a pair, and reads its tensors. A newer call drops this one.
    void visit(std::size_t pair, const std::function<void(const PairView&)>& present, WorkQueue::Failure failure);
    /// Lines up nodes of the two sides, with the weights that the latest visit() finds. A newer call drops this one.
    void describe(const std::array<SideNodes, 2>& sides, const std::string& reason,
                  const std::function<void(const PairDetails&)>& present, WorkQueue::Failure failure);
    /// Like visit(), for two tensors that are at hand.
    void subtract(const Value& a, const Value& b, const std::function<void(const PairTensors&)>& present,
                  WorkQueue::Failure failure);
    /// Gives a side's model and the inputs on which the report rests. Fails unless the reference executor ran it.
    void handOver(Side side, const std::function<void(RunHandover)>& take, WorkQueue::Failure failure);
    /// Writes JSON if the path ends in .json, and HTML otherwise.
    void exportReport(const QString& path, WorkQueue::Reply written, WorkQueue::Failure failure);

    [[nodiscard]] bool isOpen() const { return request_.a != nullptr; }
    [[nodiscard]] const CompareRequest& request() const { return request_; }
    /// Null until a comparison has finished.
    [[nodiscard]] const ReportPointer& report() const { return report_; }
    /// What a side's run gave; null if it had none.
    [[nodiscard]] const KnownTypesPointer& observedTypes(Side side) const { return observedTypes_[side]; }
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }
    [[nodiscard]] Progress progress() const;

signals:
    void started();
    void finished();
    void failed(const QString& message);
    void cancelled();
    void closed();

private:
    struct Engine;

    /// Starts afresh, and tells the listeners before what they point into is freed.
    void reset(CompareRequest request, void (Comparer::*signal)());

    /// Call on the working thread; the reply shows the comparison's present report to the GUI.
    [[nodiscard]] WorkQueue::Reply publish(Engine& engine);

    CompareRequest request_;
    std::array<KnownTypesPointer, 2> observedTypes_;
    ReportPointer report_;
    std::shared_ptr<Engine> engine_;
    WorkQueue queue_;
};

}  // namespace graphstep

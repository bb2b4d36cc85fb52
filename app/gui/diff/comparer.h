#pragma once

#include <QObject>

#include "core/trace/snapshot.h"
#include "executors/engines/engine.h"
#include "executors/inputs/input_choices.h"
#include "viewers/diff/pair_index.h"
#include "viewers/diff/pair_tensors.h"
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
    /// Writes JSON if the path ends in .json, and HTML otherwise.
    void exportReport(const QString& path, WorkQueue::Reply written, WorkQueue::Failure failure);

    [[nodiscard]] bool isOpen() const { return request_.a != nullptr; }
    [[nodiscard]] const CompareRequest& request() const { return request_; }
    /// Null until a comparison has finished.
    [[nodiscard]] const ReportPointer& report() const { return report_; }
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

    CompareRequest request_;
    ReportPointer report_;
    std::shared_ptr<Engine> engine_;
    WorkQueue queue_;
};

}  // namespace graphstep

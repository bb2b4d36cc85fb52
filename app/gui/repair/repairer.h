#pragma once

#include <QObject>
#include <memory>

#include "app/gui/diff/comparer.h"
#include "core/report/repair_report.h"

namespace graphstep {

struct Repair;

struct RepairRequest {
    CompareRequest comparison;  ///< Gives A, the inputs, the samples and the map.
    ModelPointer b;
    RepairGoal goal;
};

/// A repair as the GUI thread sees it. The work is done on a thread of its own; no call here waits for it.
class Repairer : public QObject {
    Q_OBJECT

public:
    /// Whether taking nodes from A could answer what the comparison has found.
    [[nodiscard]] static bool suits(const Comparer& comparer);

    /// Takes the place of the repair before, finished or not.
    void start(RepairRequest request);
    void cancel();
    void close();

    /// Gives the paths written, the model's first.
    void save(const QString& path, const std::function<void(const QStringList&)>& written, WorkQueue::Failure failure);
    void exportReport(const QString& path, WorkQueue::Reply written, WorkQueue::Failure failure);

    [[nodiscard]] bool isOpen() const { return request_.b != nullptr; }
    [[nodiscard]] const RepairRequest& request() const { return request_; }
    /// Null until a repair has finished.
    [[nodiscard]] std::shared_ptr<const RepairReport> report() const;
    [[nodiscard]] bool canSave() const;
    [[nodiscard]] bool isIdle() const { return queue_.isIdle(); }
    [[nodiscard]] Comparer::Progress progress() const;

signals:
    void started();
    void finished();
    void failed(const QString& message);
    void cancelled();
    void closed();

private:
    struct Gauge;

    void reset(RepairRequest request);

    RepairRequest request_;
    std::shared_ptr<const Repair> result_;
    std::shared_ptr<Gauge> gauge_;
    WorkQueue queue_;
};

}  // namespace graphstep

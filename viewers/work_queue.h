#pragma once

#include <QObject>
#include <QString>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/error.h"

namespace graphstep {

/// One thread that runs jobs in order and answers on the thread that owns the queue, which never waits for it.
/// Jobs run inside a CancellationScope.
class WorkQueue : public QObject {
    Q_OBJECT

public:
    /// What to do with a job's result, on the owner's thread. May be empty.
    using Reply = std::function<void()>;
    using Work = std::function<Reply()>;
    using Failure = std::function<void(const Error&)>;

    explicit WorkQueue(QObject* parent = nullptr);
    /// Cancels what is left and waits for the running job to notice.
    ~WorkQueue() override;

    /// A job with a key makes earlier jobs of that key stale. Exactly one of its reply and `failed` is called, unless
    /// it goes stale or is discarded.
    void post(const QString& key, Work work, Failure failed = {});
    /// Stops the jobs of a key; nothing more is heard of them.
    void discard(const QString& key);
    void discardAll();
    /// Whether every job has been answered or discarded.
    [[nodiscard]] bool isIdle() const { return awaited_.empty(); }

protected:
    /// Delivers the oldest answer.
    void customEvent(QEvent* event) override;

private:
    struct Job {
        QString key;
        Work work;
        Failure failed;
        std::atomic<bool> stale = false;
    };
    using JobPointer = std::shared_ptr<Job>;

    void discardIf(const std::function<bool(const Job&)>& unwanted);
    void serve();
    [[nodiscard]] static Reply run(Job& job);

    std::vector<JobPointer> awaited_;  ///< Touched by the owner's thread alone.
    std::mutex mutex_;
    std::condition_variable wake_;
    std::deque<JobPointer> waiting_;
    std::deque<std::pair<JobPointer, Reply>> answered_;
    bool closing_ = false;
    std::thread thread_;
};

}  // namespace graphstep

#include "viewers/work_queue.h"

#include <QCoreApplication>
#include <utility>

#include "core/base/parallel.h"

namespace graphstep {

WorkQueue::WorkQueue(QObject* parent) : QObject(parent), thread_([this] { serve(); }) {}

WorkQueue::~WorkQueue() {
    discardAll();
    {
        const std::scoped_lock lock(mutex_);
        closing_ = true;
    }
    wake_.notify_one();
    thread_.join();
}

void WorkQueue::post(const QString& key, Work work, Failure failed) {
    if (!key.isEmpty()) {
        discard(key);
    }
    auto job = std::make_shared<Job>(key, std::move(work), std::move(failed));
    awaited_.push_back(job);
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(job));
    wake_.notify_one();
}

void WorkQueue::discard(const QString& key) {
    discardIf([&](const Job& job) { return job.key == key; });
}

void WorkQueue::discardAll() {
    discardIf([](const Job&) { return true; });
}

void WorkQueue::discardIf(const std::function<bool(const Job&)>& unwanted) {
    std::erase_if(awaited_, [&](const JobPointer& job) {
        job->stale = unwanted(*job);
        return job->stale.load();
    });
}

void WorkQueue::serve() {
    while (true) {
        std::unique_lock lock(mutex_);
        wake_.wait(lock, [this] { return closing_ || !waiting_.empty(); });
        if (closing_) {
            return;
        }
        const JobPointer job = std::move(waiting_.front());
        waiting_.pop_front();
        lock.unlock();
        if (job->stale) {
            continue;
        }
        Reply reply = run(*job);
        // The answer goes under our own lock, which the thread sanitizer can see. It cannot see Qt's.
        lock.lock();
        answered_.emplace_back(job, std::move(reply));
        QCoreApplication::postEvent(this, new QEvent(QEvent::User));
    }
}

void WorkQueue::customEvent(QEvent* /*event*/) {
    std::unique_lock lock(mutex_);
    const auto [job, reply] = std::move(answered_.front());
    answered_.pop_front();
    lock.unlock();
    if (std::erase(awaited_, job) > 0 && reply) {
        reply();
    }
}

WorkQueue::Reply WorkQueue::run(Job& job) {
    const auto failure = [&](const Error& error) -> Reply {
        if (!job.failed) {
            return {};
        }
        return [failed = job.failed, error] { failed(error); };
    };
    try {
        const CancellationScope scope(&job.stale);
        return std::exchange(job.work, {})();
    } catch (const Error& error) {
        return failure(error);
    } catch (const std::bad_alloc&) {
        return failure(Error(ErrorKind::Limit, "there is not enough memory"));
    } catch (const std::exception& error) {
        return failure(Error(ErrorKind::InvalidValue, error.what()));
    }
}

}  // namespace graphstep

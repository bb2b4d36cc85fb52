#include "core/base/parallel.h"

#include <algorithm>
#include <exception>
#include <mutex>
#include <utility>

#include "core/base/error.h"
#include "core/base/thread_pool.h"

namespace graphstep {
namespace {

thread_local const std::atomic<bool>* cancellation = nullptr;
thread_local bool insideTile = false;
std::atomic<int> wantedThreads = 0;

int threadCount() {
    static const int cores = usableCores();
    const int wanted = wantedThreads;
    return wanted > 0 ? wanted : cores;
}

class Job {
public:
    Job(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body)
        : count_(count), grain_(grain), body_(body) {}

    void work() {
        const CancellationScope scope(cancellation_);
        const bool wasInside = std::exchange(insideTile, true);
        for (std::int64_t begin = 0; !failed_ && (begin = next_.fetch_add(grain_)) < count_;) {
            try {
                throwIfCancelled();
                body_(begin, std::min(begin + grain_, count_));
            } catch (...) {
                const std::lock_guard lock(errorMutex_);
                if (!error_ || begin < errorTile_) {
                    error_ = std::current_exception();
                    errorTile_ = begin;
                }
                failed_ = true;
            }
        }
        insideTile = wasInside;
    }

    /// The pool orders these handovers too, but unseen by the thread sanitizer.
    void workOnThreads(int threads) {
        ++handovers_;
        const auto help = [](void* context) {
            Job& job = *static_cast<Job*>(context);
            static_cast<void>(job.handovers_.load());
            job.work();
            ++job.handovers_;
        };
        runOnThreads(threads, help, this);
        ++handovers_;
    }

    void rethrow() const {
        if (error_) {
            std::rethrow_exception(error_);
        }
    }

private:
    std::int64_t count_;
    std::int64_t grain_;
    const std::function<void(std::int64_t, std::int64_t)>& body_;
    const std::atomic<bool>* cancellation_ = cancellation;
    std::atomic<std::int64_t> next_ = 0;
    std::atomic<int> handovers_ = 0;
    std::atomic<bool> failed_ = false;
    std::mutex errorMutex_;
    std::exception_ptr error_;
    std::int64_t errorTile_ = 0;
};

}  // namespace

void setThreadCount(int count) {
    wantedThreads = count;
}

void startThreads() {
    thread_local bool hasStarted = false;
    if (!std::exchange(hasStarted, true) && !insideTile && threadCount() > 1) {
        runOnThreads(threadCount(), [](void*) {}, nullptr);
    }
}

void parallelFor(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body) {
    if (count <= 0) {
        return;
    }
    grain = std::max<std::int64_t>(grain, 1);
    if (count <= grain) {
        throwIfCancelled();
        body(0, count);
        return;
    }
    Job job(count, grain, body);
    if (insideTile || threadCount() == 1) {
        job.work();
    } else {
        job.workOnThreads(threadCount());
    }
    job.rethrow();
}

CancellationScope::CancellationScope(const std::atomic<bool>* flag) : outer_(cancellation) {
    cancellation = flag;
}

CancellationScope::~CancellationScope() {
    cancellation = outer_;
}

void throwIfCancelled() {
    if (cancellation != nullptr && cancellation->load(std::memory_order_relaxed)) {
        fail(ErrorKind::Cancelled, "cancelled");
    }
}

}  // namespace graphstep

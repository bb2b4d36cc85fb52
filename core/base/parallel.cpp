#include "core/base/parallel.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>
#include <thread>
#include <utility>

#include "core/base/error.h"
#include "core/platform/process.h"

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

/// Waits for `value` to change. Operators follow each other within microseconds and waking a sleeper takes longer,
/// so it polls for a moment first.
void awaitChange(const std::atomic<int>& value, int old) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
    while (value == old && std::chrono::steady_clock::now() < deadline) {
        std::this_thread::yield();
    }
    value.wait(old);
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
    std::atomic<bool> failed_ = false;
    std::mutex errorMutex_;
    std::exception_ptr error_;
    std::int64_t errorTile_ = 0;
};

/// Workers that help with one job at a time. The caller works too, and never waits for a worker to wake.
class Pool {
public:
    void run(Job& job) {
        const std::unique_lock lock(owner_, std::try_to_lock);
        if (!lock) {
            job.work();
            return;
        }
        for (; workers_ < threadCount() - 1; ++workers_) {
            std::thread([this, index = workers_] { serve(index); }).detach();
        }
        job_ = &job;
        ++generation_;
        generation_.notify_all();
        job.work();
        job_ = nullptr;
        for (int busy = busy_; busy != 0; busy = busy_) {
            awaitChange(busy_, busy);
        }
    }

private:
    [[noreturn]] void serve(int index) {
        for (;;) {
            const int seen = generation_;
            ++busy_;
            if (Job* job = job_; job != nullptr && index < threadCount() - 1) {
                job->work();
            }
            --busy_;
            busy_.notify_one();
            awaitChange(generation_, seen);
        }
    }

    std::mutex owner_;
    int workers_ = 0;
    std::atomic<Job*> job_ = nullptr;
    std::atomic<int> generation_ = 0;
    std::atomic<int> busy_ = 0;
};

}  // namespace

void setThreadCount(int count) {
    wantedThreads = count;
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
        static Pool& pool = *new Pool;  // Never destroyed: its workers outlive main().
        pool.run(job);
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

#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

namespace graphstep {

/// How many threads parallelFor may use; 0 means one for each core.
void setThreadCount(int count);

/// Starts the threads now, so that the first parallelFor from this thread does not pay for that.
void startThreads();

/// Calls `body(begin, end)` for consecutive tiles of `grain` items that cover [0, count). The tiles are the same
/// whatever the thread count, so results are too. Checks for cancellation between tiles, passes on the error of the
/// first tile that fails, and runs serially when nested.
void parallelFor(std::int64_t count, std::int64_t grain, const std::function<void(std::int64_t, std::int64_t)>& body);

/// While it lives, work on this thread stops with ErrorKind::Cancelled soon after `flag` is set.
class CancellationScope {
public:
    explicit CancellationScope(const std::atomic<bool>* flag);
    CancellationScope(const CancellationScope&) = delete;
    CancellationScope& operator=(const CancellationScope&) = delete;
    ~CancellationScope();

private:
    const std::atomic<bool>* outer_;
};

void throwIfCancelled();

}  // namespace graphstep

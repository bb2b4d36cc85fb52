// The only file that includes oneTBB. The thread sanitizer cannot follow that library, so it must not watch this file.
#include "core/base/thread_pool.h"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstddef>
#include <optional>

namespace graphstep {
namespace {

/// As much as the main thread has, so that no work fits on one thread and not on another.
constexpr std::size_t stackBytes = 8 << 20;

struct Team {
    explicit Team(int threads)
        : allowance(tbb::global_control::max_allowed_parallelism, std::max(threads, usableCores())), arena(threads) {}

    tbb::global_control stack{tbb::global_control::thread_stack_size, stackBytes};
    tbb::global_control allowance;  ///< By default there are no more threads than cores, whatever an arena asks for.
    tbb::task_arena arena;
};

}  // namespace

int usableCores() {
    return tbb::info::default_concurrency();
}

void runOnThreads(int threads, void (*work)(void* context), void* context) {
    // Each caller has its own arena, so that while it waits it never takes on the work of another.
    thread_local std::optional<Team> team;
    if (!team || team->arena.max_concurrency() != threads) {
        team.emplace(threads);
    }
    team->arena.execute([=] { tbb::parallel_for(0, threads, [=](int) { work(context); }, tbb::simple_partitioner()); });
}

}  // namespace graphstep

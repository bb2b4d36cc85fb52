#pragma once

namespace graphstep {

/// The cores that this process may run on.
[[nodiscard]] int usableCores();

/// Calls `work(context)` `threads` times, on up to that many threads with this one among them, and waits for all.
/// `work` must not throw. This is for parallelFor; use that.
void runOnThreads(int threads, void (*work)(void* context), void* context);

}  // namespace graphstep

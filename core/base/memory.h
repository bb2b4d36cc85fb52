#pragma once

#include <malloc.h>

namespace graphstep {

/// Makes the allocator reuse the blocks of freed tensors. By default it returns each to the system, and the next
/// operator pays a page fault for every 4 kB that it writes. Call it once, early in main().
inline void keepFreedMemory() {
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
}

}  // namespace graphstep

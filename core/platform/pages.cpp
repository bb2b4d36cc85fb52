#include "core/platform/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>

namespace graphstep {

void preferLargePages(void* start, std::size_t bytes) {
    static const auto page = std::size_t(sysconf(_SC_PAGESIZE));
    if (std::align(page, page, start, bytes) != nullptr) {
        madvise(start, bytes / page * page, MADV_HUGEPAGE);
    }
}

}  // namespace graphstep

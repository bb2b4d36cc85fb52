#include "core/platform/worker.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

namespace graphstep {

void becomeDisposableChild() {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
}

std::size_t dataBytes() {
    std::ifstream figures("/proc/self/statm");
    std::size_t pages = 0;
    for (int column = 0; column < 6; ++column) {
        figures >> pages;
    }
    return pages * sysconf(_SC_PAGESIZE);
}

void limitDataBytes(std::size_t most) {
    const rlimit bounds{most, most};
    setrlimit(RLIMIT_DATA, &bounds);
}

void limitProcessorSeconds(int most) {
    const rlimit bounds{rlim_t(most), rlim_t(most)};
    setrlimit(RLIMIT_CPU, &bounds);
}

std::FILE* claimStandardOutput() {
    std::FILE* stream = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return stream;
}

}  // namespace graphstep

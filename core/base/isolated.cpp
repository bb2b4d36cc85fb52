#include "core/base/isolated.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "core/base/linux.h"
#include "core/base/parallel.h"

namespace graphstep {
namespace {

/// Leaves room for work in proportion to what is loaded, and none for a size that a file merely claims.
void capMemory() {
    const rlim_t most = 4 * dataBytes() + (rlim_t{1} << 27);
    const rlimit bounds{most, most};
    setrlimit(RLIMIT_DATA, &bounds);
}

[[noreturn]] void runChild(const std::function<std::string()>& work, int output) {
    becomeDisposableChild();
    close(STDERR_FILENO);
    try {
        capMemory();
        const std::string bytes = work();
        std::FILE* stream = fdopen(output, "w");
        _exit(std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0 ? 0 : 1);
    } catch (...) {
        _exit(1);
    }
}

struct Child {
    pid_t id;
    int output;

    ~Child() {
        close(output);
        if (id > 0) {
            kill(id, SIGKILL);
            waitpid(id, nullptr, 0);
        }
    }
};

}  // namespace

std::optional<std::string> runIsolated(const std::function<std::string()>& work, std::chrono::milliseconds limit) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) {
        return std::nullopt;
    }
    Child child{fork(), ends[0]};
    if (child.id == 0) {
        runChild(work, ends[1]);
    }
    close(ends[1]);
    const auto deadline = std::chrono::steady_clock::now() + limit;
    std::string bytes;
    std::array<char, 1 << 16> buffer{};
    while (child.id > 0 && std::chrono::steady_clock::now() < deadline) {
        throwIfCancelled();
        pollfd ready{.fd = child.output, .events = POLLIN};
        if (poll(&ready, 1, 50) <= 0) {
            continue;
        }
        if (const ssize_t count = read(child.output, buffer.data(), buffer.size()); count > 0) {
            bytes.append(buffer.data(), count);
        } else if (count == 0) {
            int status = -1;
            waitpid(child.id, &status, 0);
            child.id = -1;
            return status == 0 ? std::optional(std::move(bytes)) : std::nullopt;
        }
    }
    return std::nullopt;
}

}  // namespace graphstep

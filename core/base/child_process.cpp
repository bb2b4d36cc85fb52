#include "core/base/child_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "core/base/error.h"
#include "core/base/linux.h"

namespace graphstep {
namespace {

struct Descriptor {
    int number;

    explicit Descriptor(int opened) : number(opened) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(number); }
};

class Process {
public:
    Process(std::string program, const std::array<int, 3>& streams) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        for (int stream = 0; stream < 3; ++stream) {
            posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
        }
        const std::array<char*, 2> arguments{program.data(), nullptr};
        error_ = posix_spawn(&id_, program.c_str(), &actions, nullptr, arguments.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        id_ = error_ == 0 ? id_ : -1;
    }
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process() {
        if (id_ > 0) {
            kill(id_, SIGKILL);
            while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
            }
        }
    }

    [[nodiscard]] int startError() const { return error_; }

    [[nodiscard]] bool hasEnded(int& status) {
        id_ = waitpid(id_, &status, WNOHANG) != 0 ? -1 : id_;
        return id_ < 0;
    }

private:
    pid_t id_ = -1;
    int error_ = 0;
};

bool fill(int file, std::string_view bytes) {
    for (off_t at = 0; at < std::ssize(bytes);) {
        const ssize_t count = pwrite(file, bytes.data() + at, bytes.size() - at, at);
        if (count <= 0) {
            return false;
        }
        at += count;
    }
    return true;
}

/// Waits a little for more of the child's standard error, and keeps its end.
void listen(int pipe, std::string& words) {
    constexpr std::size_t kept = 4096;
    pollfd request{.fd = pipe, .events = POLLIN};
    if (poll(&request, 1, 20) > 0) {
        std::array<char, kept> buffer{};
        if (const ssize_t count = read(pipe, buffer.data(), buffer.size()); count > 0) {
            words.append(buffer.data(), count);
            words.erase(0, words.size() - std::min(words.size(), kept));
        } else {
            usleep(100);  // It has closed its streams, and is about to end.
        }
    }
}

}  // namespace

ChildResult runChild(const std::string& program, std::string_view input, std::chrono::milliseconds limit,
                     const std::function<bool()>& shouldStop) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    const auto couldNotStart = [&](int error) {
        return ChildResult{.cause = text("cannot start {}: {}", program, std::generic_category().message(error))};
    };
    const Descriptor in(openMemoryFile());
    const Descriptor out(openMemoryFile());
    std::array<int, 2> ends{};
    if (in.number < 0 || out.number < 0 || !fill(in.number, input) || pipe2(ends.data(), O_CLOEXEC) != 0) {
        return couldNotStart(errno);
    }
    const Descriptor errors(ends[0]);
    Process process(program, {in.number, out.number, ends[1]});
    close(ends[1]);
    if (process.startError() != 0) {
        return couldNotStart(process.startError());
    }
    ChildResult result;
    int status = -1;
    while (listen(errors.number, result.lastWords), !process.hasEnded(status)) {
        if (shouldStop() || std::chrono::steady_clock::now() > deadline) {
            result.ending = ChildResult::Ending::Stopped;
            return result;
        }
    }
    if (status == 0) {
        result.ending = ChildResult::Ending::Succeeded;
        result.output = InputFile::open(pathOfDescriptor(out.number));
    } else {
        result.cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : text("exit code {}", WEXITSTATUS(status));
    }
    return result;
}

}  // namespace graphstep

#include "core/layout/dot_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

namespace graphstep::layout {
namespace {

/// A process whose standard input and output are one socket: unlike a pipe, it can be written without SIGPIPE.
class Child {
public:
    explicit Child(const std::string& program) {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
            return;
        }
        socket_ = ends[0];
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
        std::string path = program;
        const std::array<char*, 2> arguments{path.data(), nullptr};
        if (posix_spawn(&id_, path.c_str(), &actions, nullptr, arguments.data(), environ) != 0) {
            id_ = -1;
        }
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        if (id_ > 0) {
            kill(id_, SIGKILL);
            while (waitpid(id_, nullptr, 0) < 0 && errno == EINTR) {
            }
        }
        if (socket_ >= 0) {
            close(socket_);
        }
    }

    [[nodiscard]] bool hasStarted() const { return id_ > 0; }
    [[nodiscard]] int socket() const { return socket_; }

private:
    pid_t id_ = -1;
    int socket_ = -1;
};

bool isTransient(int error) {
    return error == EAGAIN || error == EINTR;
}

}  // namespace

std::optional<std::string> runDot(const std::string& program, std::string_view dot, std::chrono::milliseconds timeout,
                                  const std::function<bool()>& shouldStop) {
    constexpr int pollMilliseconds = 20;
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    const Child child(program);
    std::string output;
    while (child.hasStarted() && !shouldStop() && std::chrono::steady_clock::now() < deadline) {
        pollfd request{child.socket(), short(dot.empty() ? POLLIN : POLLIN | POLLOUT), 0};
        if (poll(&request, 1, pollMilliseconds) <= 0) {
            continue;
        }
        if (!dot.empty()) {
            const ssize_t sent = send(child.socket(), dot.data(), dot.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
            if (sent < 0 && !isTransient(errno)) {
                break;
            }
            dot.remove_prefix(std::max<ssize_t>(sent, 0));
            if (dot.empty()) {
                shutdown(child.socket(), SHUT_WR);
            }
        }
        std::array<char, 1 << 14> buffer;
        const ssize_t received = recv(child.socket(), buffer.data(), buffer.size(), MSG_DONTWAIT);
        if (received > 0) {
            output.append(buffer.data(), received);
        } else if (received == 0 || !isTransient(errno)) {
            return output;
        }
    }
    return std::nullopt;
}

}  // namespace graphstep::layout

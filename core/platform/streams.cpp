#include "core/platform/streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/base/error.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/platform/open_files.h"

namespace graphstep {
namespace {

constexpr std::int64_t mostPipedBytes = std::int64_t{1} << 31;
constexpr int pollMs = 100;
/// How long a named pipe may have no writer. One that has a writer may be silent for ever.
constexpr int patienceMs = 3000;

void drain(int descriptor, const std::string& path, ScratchFile& copy) {
    std::string buffer(1 << 16, '\0');
    std::int64_t total = 0;
    for (int unattendedMs = 0;;) {
        throwIfCancelled();
        pollfd state{.fd = descriptor, .events = POLLIN};
        const bool isReady = poll(&state, 1, pollMs) > 0;
        const ssize_t count = read(descriptor, buffer.data(), buffer.size());
        if (count > 0) {
            total += count;
            if (total > mostPipedBytes) {
                fail(ErrorKind::Limit, "{} gives more than {}, the limit for a pipe; save it to a file", path,
                     byteSize(mostPipedBytes));
            }
            copy.append({buffer.data(), std::size_t(count)});
        } else if (count < 0 && errno != EAGAIN && errno != EINTR) {
            fail(ErrorKind::Io, "cannot read {}: {}", path, std::generic_category().message(errno));
        } else if (count == 0 && (isReady || total > 0)) {
            return;
        } else if (count == 0) {
            unattendedMs += pollMs;
            if (unattendedMs > patienceMs) {
                fail(ErrorKind::Io, "cannot read {}: it is a pipe that nothing writes to", path);
            }
        }
    }
}

}  // namespace

std::optional<int> inheritedOutput(const std::string& path) {
    if (path == "-") {
        return STDOUT_FILENO;
    }
    for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
        if (const auto number = path.starts_with(folder) ? parseInteger(path.substr(folder.size())) : std::nullopt) {
            return int(*number);
        }
    }
    struct stat named{};
    // /dev/null stays a way to discard one result, even if the standard streams go there too.
    if (path == "/dev/null" || stat(path.c_str(), &named) != 0) {
        return std::nullopt;
    }
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
        if (struct stat own{};
            fstat(descriptor, &own) == 0 && own.st_dev == named.st_dev && own.st_ino == named.st_ino) {
            return descriptor;
        }
    }
    return std::nullopt;
}

bool isStandardOutput(const std::string& path) {
    return inheritedOutput(path) == STDOUT_FILENO;
}

bool isStream(const std::string& path) {
    struct stat status{};
    return inheritedOutput(path) ||
           (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

std::string rereadablePath(const std::string& path) {
    std::string source = path == "-" ? "/dev/stdin" : path;
    struct stat status{};
    if (stat(source.c_str(), &status) != 0 ||
        !(S_ISFIFO(status.st_mode) || (path == "-" && S_ISSOCK(status.st_mode)))) {
        return source;
    }
    static std::mutex mutex;
    static std::map<std::pair<dev_t, ino_t>, std::unique_ptr<ScratchFile>> copies;
    const std::scoped_lock lock(mutex);
    std::unique_ptr<ScratchFile>& known = copies[{status.st_dev, status.st_ino}];
    if (!known) {
        const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor < 0) {
            fail(ErrorKind::Io, "cannot open {}: {}", path, std::generic_category().message(errno));
        }
        const std::unique_ptr<const int, void (*)(const int*)> closer(&descriptor, [](const int* own) { close(*own); });
        std::unique_ptr<ScratchFile> copy(new ScratchFile(ScratchFile::inMemory()));  // NOLINT: it cannot be moved.
        drain(descriptor, path, *copy);
        known = std::move(copy);
    }
    return known->path();
}

}  // namespace graphstep

#include "core/platform/open_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "core/base/error.h"
#include "core/base/files_in_use.h"
#include "core/base/text.h"
#include "core/platform/streams.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t writeBufferBytes = 1 << 18;
/// A file up to this size is copied, which costs less than mapping it and lets a sanitizer see a read past its end.
constexpr std::int64_t largestCopied = 1 << 16;

[[noreturn]] void failOn(std::string_view action, const std::string& path, int code = errno) {
    fail(ErrorKind::Io, "cannot {} {}: {}", action, path, std::generic_category().message(code));
}

std::int64_t modifiedNs(const struct stat& status) {
    return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

/// A model may keep each tensor in a file of its own, and they all stay open.
bool allowManyOpenFiles() {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &files) == 0;
}

/// A path that opens the same file as `descriptor`, even if the file has no name.
std::string pathOfDescriptor(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace

std::shared_ptr<const InputFile> InputFile::open(const std::string& path) {
    [[maybe_unused]] static const bool once = allowManyOpenFiles();
    const std::shared_ptr<InputFile> file(new InputFile);
    file->path_ = path;
    const std::string source = rereadablePath(path);
    file->descriptor_ = ::open(source.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status{};
    if (file->descriptor_ < 0 || fstat(file->descriptor_, &status) != 0) {
        failOn("open", path);
    }
    if (!S_ISREG(status.st_mode)) {
        fail(ErrorKind::Io, "cannot open {}: it is {}", path,
             S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
    }
    ReadingScope::add(source);
    file->size_ = status.st_size;
    file->modifiedNs_ = modifiedNs(status);
    if (file->size_ <= largestCopied) {
        file->map_ = operator new(file->size_);
        file->read(0, {static_cast<std::byte*>(file->map_), std::size_t(file->size_)});
    } else {
        void* map = mmap(nullptr, file->size_, PROT_READ, MAP_PRIVATE, file->descriptor_, 0);
        if (map == MAP_FAILED) {
            failOn("map", path);
        }
        file->map_ = map;
    }
    return file;
}

InputFile::~InputFile() {
    if (size_ <= largestCopied) {
        operator delete(map_);
    } else if (map_ != nullptr) {
        munmap(map_, size_);
    }
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

void InputFile::forgetPages() const {
    if (size_ > largestCopied) {
        madvise(map_, size_, MADV_DONTNEED);
    }
}

void InputFile::read(std::int64_t offset, std::span<std::byte> destination) const {
    while (!destination.empty()) {
        const ssize_t count = pread(descriptor_, destination.data(), destination.size(), offset);
        if (count < 0 && errno != EINTR) {
            failOn("read", path_);
        }
        if (count == 0) {
            break;
        }
        offset += std::max<ssize_t>(count, 0);
        destination = destination.subspan(std::max<ssize_t>(count, 0));
    }
    // Checked after reading, so that a write during the read is caught too.
    struct stat status{};
    if (fstat(descriptor_, &status) != 0 || status.st_size != size_ || modifiedNs(status) != modifiedNs_) {
        fail(ErrorKind::Io, "{} has changed since it was opened; open it again", path_);
    }
    if (!destination.empty()) {
        fail(ErrorKind::InvalidFile, "{} ends at byte {}, {} too soon", path_, size_,
             counted(std::ssize(destination), "byte"));
    }
}

AtomicFile::AtomicFile(const std::string& path) : path_(path) {
    struct stat status{};
    const bool exists = stat(path.c_str(), &status) == 0;
    requireNotInUse(path);
    if (const std::optional<int> inherited = inheritedOutput(path)) {
        // Opening it by name would start a log from its beginning.
        std::fflush(stdout);
        descriptor_ = fcntl(*inherited, F_DUPFD_CLOEXEC, 0);
    } else if (exists && !S_ISREG(status.st_mode)) {
        // A pipe or a device is written in place; renaming would replace it.
        descriptor_ = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
        static std::atomic<int> serial;
        std::error_code ignored;
        path_ = exists ? fs::canonical(path, ignored).string() : path;
        temporary_ = text("{}.{}-{}.part", path_, getpid(), serial++);
        const mode_t mode = exists ? status.st_mode & 0777 : 0666;
        // Until the commit the file has no name, so no way of ending leaves it behind. Network disks cannot do that.
        descriptor_ = ::open((fs::path(path_).parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
        if (descriptor_ < 0) {
            descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        }
    }
    if (descriptor_ < 0) {
        failOn("write", path);
    }
}

AtomicFile::~AtomicFile() {
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
    if (!temporary_.empty()) {
        unlink(temporary_.c_str());
    }
}

void AtomicFile::write(std::string_view bytes) {
    if (buffer_.size() + bytes.size() > writeBufferBytes) {
        flush(buffer_);
        buffer_.clear();
    }
    if (bytes.size() > writeBufferBytes) {
        flush(bytes);
    } else {
        buffer_ += bytes;
    }
}

void AtomicFile::flush(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
        if (count < 0 && errno != EINTR) {
            failOn("write", path_);
        }
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
}

void AtomicFile::commit() {
    flush(buffer_);
    if (!temporary_.empty() && access(temporary_.c_str(), F_OK) != 0 &&
        linkat(AT_FDCWD, pathOfDescriptor(descriptor_).c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
        failOn("write", path_);
    }
    if (close(std::exchange(descriptor_, -1)) != 0 ||
        (!temporary_.empty() && rename(temporary_.c_str(), path_.c_str()) != 0)) {
        failOn("write", path_);
    }
    temporary_.clear();
}

ScratchFile::ScratchFile(int descriptor, std::string label) : descriptor_(descriptor), label_(std::move(label)) {}

ScratchFile ScratchFile::inMemory() {
    const std::string label = "a file in memory";
    const int descriptor = memfd_create("graphstep", MFD_CLOEXEC);
    if (descriptor < 0) {
        failOn("make", label);
    }
    return {descriptor, label};
}

ScratchFile ScratchFile::beside(const std::string& target) {
    std::string name = (isStream(target) ? (fs::temp_directory_path() / "graphstep").string() : target) + ".XXXXXX";
    const int descriptor = mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) {
        failOn("write", target);
    }
    unlink(name.c_str());
    return {descriptor, target};
}

ScratchFile::~ScratchFile() {
    close(descriptor_);
}

void ScratchFile::append(std::string_view bytes) {
    while (!bytes.empty()) {
        // The descriptor's own position stays at the start, where a child process that inherits it must read.
        const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), size_);
        if (count < 0 && errno != EINTR) {
            failOn("write", label_);
        }
        size_ += std::max<ssize_t>(count, 0);
        bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
}

std::string ScratchFile::path() const {
    return pathOfDescriptor(descriptor_);
}

}  // namespace graphstep

#include "core/base/files_in_use.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>

#include "core/base/error.h"
#include "core/platform/streams.h"

namespace graphstep {

namespace fs = std::filesystem;

struct ReadingScope::Paths {
    std::set<fs::path> canonical;
};

namespace {

struct Registry {
    std::mutex mutex;
    std::vector<std::weak_ptr<const ReadingScope::Paths>> holders;
};

Registry& registry() {
    static Registry instance;
    return instance;
}

thread_local ReadingScope* innermost = nullptr;

}  // namespace

ReadingScope::ReadingScope(Nesting nesting)
    : paths_(std::make_shared<Paths>()), nesting_(nesting), outer_(std::exchange(innermost, this)) {
    const std::scoped_lock lock(registry().mutex);
    std::erase_if(registry().holders, [](const auto& holder) { return holder.expired(); });
    registry().holders.emplace_back(paths_);
}

ReadingScope::~ReadingScope() {
    innermost = outer_;
}

FilesInUse ReadingScope::files() const {
    return paths_;
}

void ReadingScope::add(const std::string& path) {
    std::error_code hasNoName;
    const fs::path file = fs::canonical(path, hasNoName);
    const std::scoped_lock lock(registry().mutex);
    for (const ReadingScope* scope = innermost; scope != nullptr && !hasNoName; scope = scope->outer_) {
        scope->paths_->canonical.insert(file);
        if (scope->nesting_ == Nesting::Apart) {
            break;
        }
    }
}

void requireNotInUse(const std::string& path) {
    std::error_code absent;
    if (!fs::is_regular_file(path, absent)) {
        return;
    }
    const auto isSame = [&](const fs::path& used) { return fs::equivalent(used, path, absent); };
    const std::scoped_lock lock(registry().mutex);
    for (const auto& holder : registry().holders) {
        if (const auto paths = holder.lock(); paths && std::ranges::any_of(paths->canonical, isSame)) {
            fail(ErrorKind::InvalidInput, "{} is being read and will not be overwritten; choose another name", path);
        }
    }
}

void requireSeparateOutputs(const std::vector<std::string>& paths) {
    std::set<fs::path> seen;
    for (const std::string& path : paths) {
        const bool isPrinted = isStandardOutput(path);
        if (path.empty() || (isStream(path) && !isPrinted)) {
            continue;
        }
        requireNotInUse(path);
        std::error_code unreadable;
        const fs::path target = isPrinted ? "-" : fs::weakly_canonical(fs::absolute(path), unreadable);
        if (!unreadable && !seen.insert(target).second) {
            fail(ErrorKind::InvalidInput, "two results would be written to {}; give each a name of its own",
                 isPrinted ? "standard output" : path);
        }
    }
}

}  // namespace graphstep

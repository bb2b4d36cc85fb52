#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

// No file that is being read is written over. InputFile reports what it opens and AtomicFile asks before it writes, so
// a command or a page of the window only has to say how long its reading lasts.
namespace graphstep {

/// Protects some files for as long as a copy of it lives.
using FilesInUse = std::shared_ptr<const void>;

/// Gathers the files that this thread opens while it lives, and protects them.
class ReadingScope {
public:
    /// Whether the scopes around this one get its files too.
    enum class Nesting : std::uint8_t { Shared, Apart };

    explicit ReadingScope(Nesting nesting = Nesting::Shared);
    ReadingScope(const ReadingScope&) = delete;
    ReadingScope& operator=(const ReadingScope&) = delete;
    ~ReadingScope();

    /// Keeps them protected after the scope has ended.
    [[nodiscard]] FilesInUse files() const;
    /// `object`, which now protects them.
    template <typename T>
    [[nodiscard]] std::shared_ptr<T> tiedTo(const std::shared_ptr<T>& object) const {
        return {std::make_shared<std::pair<std::shared_ptr<T>, FilesInUse>>(object, files()), object.get()};
    }

    /// For a file that is opened without InputFile, or will be opened later.
    static void add(const std::string& path);

    struct Paths;

private:
    std::shared_ptr<Paths> paths_;
    Nesting nesting_;
    ReadingScope* outer_;
};

/// Fails if `path` is a file in use, under any name.
void requireNotInUse(const std::string& path);
/// Checks all that a command will write, before it starts: none may be in use, and no two the same. Skips empty paths.
void requireSeparateOutputs(const std::vector<std::string>& paths);

}  // namespace graphstep

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/platform/open_files.h"

namespace graphstep {

/// A zip archive, as libzip reads it. Any part of a member can be read at any later time, from any thread.
class ZipArchive {
public:
    using Pointer = std::shared_ptr<const ZipArchive>;

    /// Both fail if it is no zip archive.
    [[nodiscard]] static Pointer of(std::shared_ptr<const InputFile> file);
    /// The archive that is a member of another.
    [[nodiscard]] static Pointer within(const Pointer& outer, const std::string& name);
    /// The members of the archive that `bytes` hold, or none if they hold no archive.
    [[nodiscard]] static std::optional<std::vector<std::string>> namesIn(std::string_view bytes);

    /// In the archive's order.
    [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
    [[nodiscard]] bool has(const std::string& name) const { return members_.contains(name); }
    /// This and the next two fail if there is no such member.
    [[nodiscard]] std::int64_t sizeOf(const std::string& name) const { return member(name).size; }
    /// The checksum is compared if the whole member is read. Parts that are read in order are inflated once.
    void read(const std::string& name, std::int64_t offset, std::span<std::byte> destination) const;
    /// Of up to limits::archiveBytes.
    [[nodiscard]] std::string content(const std::string& name) const;

private:
    struct Member {
        std::uint64_t index = 0;
        std::int64_t size = 0;
        bool isCompressed = false;
    };

    /// Where the last read of a compressed member ended.
    struct Cursor {
        std::shared_ptr<void> file;
        std::int64_t offset = 0;
    };

    [[nodiscard]] const Member& member(const std::string& name) const;
    void listMembers(std::int64_t storedSize);

    std::shared_ptr<const InputFile> file_;
    std::shared_ptr<std::mutex> mutex_;  ///< One for all that read the same file.
    Pointer outer_;
    std::string inflated_;  ///< All of an archive that is a compressed member.
    std::shared_ptr<void> handle_;
    std::vector<std::string> names_;
    std::map<std::string, Member> members_;
    mutable std::map<std::uint64_t, Cursor> cursors_;
};

}  // namespace graphstep

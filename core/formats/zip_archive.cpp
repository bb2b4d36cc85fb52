#include "core/formats/zip_archive.h"

#include <zip.h>

#include <algorithm>

#include "core/base/error.h"
#include "core/base/limits.h"
#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/platform/streams.h"

namespace graphstep {
namespace {

using Handle = std::unique_ptr<zip_t, void (*)(zip_t*)>;

/// Takes the source over.
Handle openSource(zip_source_t* source) {
    Handle handle(source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, nullptr) : nullptr, zip_discard);
    if (!handle) {
        zip_source_free(source);
    }
    return handle;
}

zip_source_t* sourceOf(std::string_view bytes) {
    return zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr);
}

std::vector<std::string> namesOf(zip_t* archive) {
    std::vector<std::string> names;
    for (zip_int64_t entry = 0; entry < zip_get_num_entries(archive, 0); ++entry) {
        const char* name = zip_get_name(archive, entry, ZIP_FL_ENC_GUESS);
        names.emplace_back(name != nullptr ? name : "");
    }
    return names;
}

}  // namespace

std::optional<std::vector<std::string>> ZipArchive::namesIn(std::string_view bytes) {
    const Handle handle = openSource(sourceOf(bytes));
    return handle ? std::optional(namesOf(handle.get())) : std::nullopt;
}

ZipArchive::Pointer ZipArchive::of(std::shared_ptr<const InputFile> file) {
    const auto archive = std::make_shared<ZipArchive>();
    archive->mutex_ = std::make_shared<std::mutex>();
    archive->handle_ =
        openSource(zip_source_file_create(rereadablePath(file->path()).c_str(), 0, ZIP_LENGTH_TO_END, nullptr));
    archive->file_ = std::move(file);
    archive->listMembers(archive->file_->size());
    return archive;
}

ZipArchive::Pointer ZipArchive::within(const Pointer& outer, const std::string& name) {
    const Member& member = outer->member(name);
    const auto archive = std::make_shared<ZipArchive>();
    archive->file_ = outer->file_;
    archive->mutex_ = outer->mutex_;
    archive->outer_ = outer;
    // One cannot jump within a compressed member.
    archive->inflated_ = member.isCompressed ? outer->content(name) : "";
    {
        const std::scoped_lock lock(*outer->mutex_);
        auto* parent = static_cast<zip_t*>(outer->handle_.get());
        Handle handle =
            openSource(member.isCompressed ? sourceOf(archive->inflated_)
                                           : zip_source_zip_file_create(parent, member.index, ZIP_FL_COMPRESSED, 0, -1,
                                                                        nullptr, nullptr));
        // Closing it touches the outer archive too.
        archive->handle_ = {handle.release(), [mutex = outer->mutex_](zip_t* inner) {
                                const std::scoped_lock closing(*mutex);
                                zip_discard(inner);
                            }};
    }
    archive->listMembers(std::min(member.size, outer->file_->size()));
    return archive;
}

void ZipArchive::listMembers(std::int64_t storedSize) {
    auto* archive = static_cast<zip_t*>(handle_.get());
    if (archive == nullptr) {
        fail(ErrorKind::InvalidFile, "it is not a zip archive, or is damaged or cut off");
    }
    const std::int64_t most = limits::archiveBytes + limits::archiveRatio * storedSize;
    std::uint64_t left = most;
    names_ = namesOf(archive);
    for (std::size_t index = 0; index < names_.size(); ++index) {
        zip_stat_t status{};
        zip_stat_index(archive, index, 0, &status);
        if (status.size > left) {
            fail(ErrorKind::Limit,
                 "an archive of {} may expand to {}, and this one claims more; save it without compression",
                 byteSize(storedSize), byteSize(most));
        }
        left -= status.size;
        members_[names_[index]] = {index, std::int64_t(status.size), status.comp_method != ZIP_CM_STORE};
    }
}

const ZipArchive::Member& ZipArchive::member(const std::string& name) const {
    const auto found = members_.find(name);
    if (found == members_.end()) {
        fail(ErrorKind::InvalidFile, "the archive has no member '{}'", name);
    }
    return found->second;
}

void ZipArchive::read(const std::string& name, std::int64_t offset, std::span<std::byte> destination) const {
    const Member& found = member(name);
    const std::scoped_lock lock(*mutex_);
    auto* archive = static_cast<zip_t*>(handle_.get());
    auto known = cursors_.extract(found.index);
    Cursor cursor = known && known.mapped().offset <= offset ? known.mapped() : Cursor();
    if (zip_file_t* opened = cursor.file ? nullptr : zip_fopen_index(archive, found.index, 0)) {
        cursor.file = {opened, zip_fclose};
    }
    auto* file = static_cast<zip_file_t*>(cursor.file.get());
    const auto require = [&](bool succeeded) {
        file_->read(0, {});  // Fails if the file has been written to since it was opened.
        if (!succeeded) {
            fail(ErrorKind::InvalidFile, "the member '{}' is damaged: {}", name,
                 file != nullptr ? zip_file_strerror(file) : zip_strerror(archive));
        }
    };
    require(file != nullptr && (found.isCompressed || offset == 0 || zip_fseek(file, offset, SEEK_SET) == 0));
    std::vector<char> skipped(found.isCompressed && offset > cursor.offset ? 1 << 16 : 1);
    for (std::int64_t left = found.isCompressed ? offset - cursor.offset : 0; left > 0; left -= std::ssize(skipped)) {
        throwIfCancelled();
        const std::int64_t count = std::min(left, std::ssize(skipped));
        require(zip_fread(file, skipped.data(), count) == count);
    }
    require(zip_fread(file, destination.data(), destination.size()) == std::ssize(destination));
    // The checksum is compared on reading past the end.
    require(std::ssize(destination) < found.size || zip_fread(file, skipped.data(), 1) == 0);
    constexpr std::size_t mostCursors = 256;
    if (cursor.offset = offset + std::ssize(destination);
        found.isCompressed && cursor.offset < found.size && !outer_ && cursors_.size() < mostCursors) {
        cursors_[found.index] = std::move(cursor);
    }
}

std::string ZipArchive::content(const std::string& name) const {
    const std::int64_t size = sizeOf(name);
    if (size > limits::archiveBytes) {
        fail(ErrorKind::Limit, "the member '{}' has {}, and the limit is {}", name, byteSize(size),
             byteSize(limits::archiveBytes));
    }
    std::string bytes(size, '\0');
    read(name, 0, std::as_writable_bytes(std::span(bytes)));
    return bytes;
}

}  // namespace graphstep

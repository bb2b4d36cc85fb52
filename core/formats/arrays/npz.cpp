#include "core/formats/arrays/npz.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "core/base/error.h"
#include "core/base/files_in_use.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/output_folder.h"
#include "core/platform/streams.h"

namespace graphstep::arrays {
namespace {

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

constexpr std::string_view impliedMark = "Written by graphstep beside a trace, and replaced with it.";

std::string_view viewOf(const Tensor& bytes) {
    return {bytes.data<char>().data(), std::size_t(bytes.size())};
}

auto inArray(const std::string& key, const auto& read) {
    try {
        return read();
    } catch (const Error& error) {
        throw error.within(text("array '{}'", key));
    }
}

bool hasImpliedMark(const std::string& path) {
    const Archive archive(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard);
    const char* comment = archive ? zip_get_archive_comment(archive.get(), nullptr, 0) : nullptr;
    return comment != nullptr && comment == impliedMark;
}

void copyToStream(zip_source_t* source, const std::string& path) {
    AtomicFile stream(path);
    std::array<char, 1 << 16> block{};
    zip_int64_t count = zip_source_open(source) == 0 ? 1 : -1;
    while (count > 0) {
        count = zip_source_read(source, block.data(), block.size());
        stream.write({block.data(), count > 0 ? std::size_t(count) : 0});
    }
    if (count < 0) {
        fail(ErrorKind::Io, "cannot write {}: {}", path, zip_error_strerror(zip_source_error(source)));
    }
    stream.commit();
}

}  // namespace

bool isArrayEntry(std::string_view name) {
    return name.ends_with(".npy") && !name.starts_with("__MACOSX/");
}

NpzReader::NpzReader(const std::string& path) : archive_(ZipArchive::of(InputFile::open(path))) {
    for (const std::string& name : archive_->names()) {
        if (isArrayEntry(name)) {
            keys_.push_back(name.substr(0, name.size() - 4));
        }
    }
    if (keys_.empty() && !archive_->names().empty()) {
        fail(ErrorKind::InvalidFile, "{} is a zip archive with no .npy arrays in it", path);
    }
}

Tensor NpzReader::bytesOf(std::size_t index, std::int64_t offset, std::int64_t count) const {
    if (count > limits::tensorBytes) {
        fail(ErrorKind::Limit, "it expands to more than the limit of {}", byteSize(limits::tensorBytes));
    }
    Tensor buffer = Tensor::uninitialized(DType::U8, {count});
    archive_->read(keys_[index] + ".npy", offset, buffer.mutableData<std::byte>());
    return buffer;
}

Tensor NpzReader::read(std::size_t index, DType wanted) const {
    return inArray(keys_[index], [&] { return parseNpy(viewOf(bytesOf(index, 0, sizeOf(index))), wanted); });
}

NpyHeader NpzReader::header(std::size_t index) const {
    constexpr std::int64_t longestHeader = 4096;
    return inArray(keys_[index],
                   [&] { return parseNpyHeader(viewOf(bytesOf(index, 0, std::min(sizeOf(index), longestHeader)))); });
}

Tensor NpzReader::readRow(std::size_t index, NpyHeader header, std::int64_t row, DType wanted) const {
    const auto start = std::int64_t(header.size);
    const std::int64_t size = (sizeOf(index) - start) / header.shape.at(0);
    header.shape.erase(header.shape.begin());
    return inArray(keys_[index],
                   [&] { return parseNpyElements(header, viewOf(bytesOf(index, start + row * size, size)), wanted); });
}

NpzWriter::NpzWriter(std::string path, Naming naming)
    : path_(std::move(path)), naming_(naming), spool_(ScratchFile::beside(path_)) {
    requireNotInUse(path_);
    if (std::error_code absent; naming_ == Naming::Implied && std::filesystem::exists(path_, absent) &&
                                (isStream(path_) || !hasImpliedMark(path_))) {
        failNotOurs(path_);
    }
}

void NpzWriter::add(const std::string& key, const Value& value) {
    if (value.isAbsent() || !keys_.insert(printable(key)).second) {
        return;
    }
    if (!value.isTensor()) {
        for (std::size_t i = 0; i < value.items().size(); ++i) {
            add(text("{}[{}]", key, i), value.items()[i]);
        }
        return;
    }
    const NpyParts parts = toNpy(value.tensor());
    const std::int64_t offset = entries_.empty() ? 0 : entries_.back().offset + entries_.back().length;
    entries_.push_back({printable(key), offset, std::ssize(parts.header) + parts.data.byteSize()});
    spool_.append(parts.header);
    spool_.append(parts.dataBytes());
}

void NpzWriter::commit() {
    // libzip writes beside the target and renames when it closes. For a stream it must go through memory.
    const bool isStreamed = isStream(path_);
    const std::unique_ptr<zip_source_t, void (*)(zip_source_t*)> target(
        isStreamed ? zip_source_buffer_create(nullptr, 0, 0, nullptr)
                   : zip_source_file_create(std::filesystem::weakly_canonical(path_).c_str(), 0, 0, nullptr),
        zip_source_free);
    Archive archive(zip_open_from_source(target.get(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
    if (!archive) {
        fail(ErrorKind::Io, "cannot write {} as a .npz archive", path_);
    }
    zip_source_keep(target.get());
    const auto require = [&](bool succeeded) {
        if (!succeeded) {
            fail(ErrorKind::Io, "cannot write {}: {}", path_, zip_strerror(archive.get()));
        }
    };
    require(zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1) == 0);
    require(naming_ == Naming::Chosen ||
            zip_set_archive_comment(archive.get(), impliedMark.data(), impliedMark.size()) == 0);
    const std::string spoolPath = spool_.path();
    for (const Entry& entry : entries_) {
        zip_source_t* source = zip_source_file(archive.get(), spoolPath.c_str(), entry.offset, entry.length);
        require(source != nullptr);
        const zip_int64_t index = zip_file_add(archive.get(), (entry.key + ".npy").c_str(), source, ZIP_FL_ENC_GUESS);
        if (index < 0) {
            zip_source_free(source);
        }
        require(index >= 0 && zip_set_file_compression(archive.get(), index, ZIP_CM_STORE, 0) == 0);
    }
    require(zip_close(archive.get()) == 0);
    [[maybe_unused]] const zip_t* freedByClose = archive.release();
    if (isStreamed) {
        copyToStream(target.get(), path_);
    }
}

}  // namespace graphstep::arrays

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/formats/arrays/npy.h"
#include "core/formats/tensor_files.h"
#include "core/formats/zip_archive.h"
#include "core/platform/open_files.h"

namespace graphstep::arrays {

/// Whether an entry of that name is one of a .npz's arrays.
[[nodiscard]] bool isArrayEntry(std::string_view name);

/// An archive whose arrays are read when they are asked for.
class NpzReader {
public:
    explicit NpzReader(const std::string& path);

    [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
    /// `index` is a position in keys(). `wanted` is as for parseNpy().
    [[nodiscard]] Tensor read(std::size_t index, DType wanted = DType::Unknown) const;

    [[nodiscard]] NpyHeader header(std::size_t index) const;
    /// One position of the first axis of a row-major array, whose header that is.
    [[nodiscard]] Tensor readRow(std::size_t index, NpyHeader header, std::int64_t row, DType wanted) const;

private:
    [[nodiscard]] Tensor bytesOf(std::size_t index, std::int64_t offset, std::int64_t count) const;
    [[nodiscard]] std::int64_t sizeOf(std::size_t index) const { return archive_->sizeOf(keys_[index] + ".npy"); }

    ZipArchive::Pointer archive_;
    std::vector<std::string> keys_;
};

/// Takes arrays one by one, holds them on disk, and replaces `path` only on commit.
class NpzWriter {
public:
    /// An archive whose name the user did not choose is marked, and replaces only one that has the mark.
    enum class Naming : std::uint8_t { Chosen, Implied };

    explicit NpzWriter(std::string path, Naming naming = Naming::Chosen);

    [[nodiscard]] bool contains(const std::string& key) const { return keys_.contains(key); }
    /// A key that is already there is skipped. The items of a container become "key[0]", "key[1]" and so on.
    void add(const std::string& key, const Value& value);
    void commit();

private:
    struct Entry {
        std::string key;
        std::int64_t offset;
        std::int64_t length;
    };

    std::string path_;
    Naming naming_;
    ScratchFile spool_;
    std::vector<Entry> entries_;
    std::unordered_set<std::string> keys_;
};

}  // namespace graphstep::arrays

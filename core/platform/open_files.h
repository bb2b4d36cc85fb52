#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace graphstep {

/// A read-only file that stays open. Paths are UTF-8 strings throughout the product.
class InputFile {
public:
    [[nodiscard]] static std::shared_ptr<const InputFile> open(const std::string& path);
    InputFile(const InputFile&) = delete;
    InputFile& operator=(const InputFile&) = delete;
    ~InputFile();

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::int64_t size() const { return size_; }
    /// The mapped content, for parsing straight after opening. Pages that are not touched cost nothing.
    [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(map_), std::size_t(size_)}; }
    /// Takes what has been touched of bytes() out of this process's memory. They can still be read.
    void forgetPages() const;
    /// Copies a range at any later time. Users export over open files, so this fails if the file has changed.
    void read(std::int64_t offset, std::span<std::byte> destination) const;

private:
    InputFile() = default;

    std::string path_;
    int descriptor_ = -1;
    void* map_ = nullptr;
    std::int64_t size_ = 0;
    std::int64_t modifiedNs_ = 0;
};

/// Writes beside the target and renames on commit, so a failure never leaves half a file over a good one.
class AtomicFile {
public:
    explicit AtomicFile(const std::string& path);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    void write(std::string_view bytes);
    void commit();

private:
    void flush(std::string_view bytes);

    std::string path_;
    std::string temporary_;
    std::string buffer_;
    int descriptor_ = -1;
};

/// A file without a name, which vanishes however the program ends.
class ScratchFile {
public:
    [[nodiscard]] static ScratchFile inMemory();
    /// On the same disk as `target`, which errors name.
    [[nodiscard]] static ScratchFile beside(const std::string& target);
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile();

    void append(std::string_view bytes);
    /// Opens the file from its start, in this process and while this object lives.
    [[nodiscard]] std::string path() const;
    [[nodiscard]] int descriptor() const { return descriptor_; }

private:
    ScratchFile(int descriptor, std::string label);

    int descriptor_;
    std::string label_;
    std::int64_t size_ = 0;
};

}  // namespace graphstep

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

void writeFile(const std::string& path, std::string_view bytes);

[[nodiscard]] std::string fileName(const std::string& path);
/// The extension in lower case, with its dot.
[[nodiscard]] std::string fileExtension(const std::string& path);
/// The file that a model names relative to its own folder. A name or a link that leads out of the folder is
/// refused. If the model is itself a link, as in a model cache, links may lead to where that one does.
[[nodiscard]] std::string fileBeside(const std::string& modelPath, const std::string& relativeName);
/// The path of another of the product's programs, which all share a folder.
[[nodiscard]] std::string siblingProgram(const std::string& name);

}  // namespace graphstep

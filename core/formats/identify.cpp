#include "core/formats/identify.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/formats/arrays/image.h"
#include "core/formats/arrays/npy.h"
#include "core/formats/arrays/npz.h"
#include "core/formats/arrays/safetensors.h"
#include "core/formats/format.h"
#include "core/formats/onnx/value_files.h"
#include "core/formats/pasted_text.h"
#include "core/formats/registry.h"

namespace graphstep {
namespace {

constexpr std::size_t npos = std::string_view::npos;
/// Well beyond the last place at which findLine() looks for the start of a model.
constexpr std::size_t textHeadBytes = 1 << 20;

/// What a signature sees of a file.
struct Sample {
    std::string_view bytes;
    std::optional<std::vector<std::string>> zipEntries;  ///< None unless it is a zip whose list can be read.

    [[nodiscard]] bool startsWith(std::string_view magic) const { return bytes.starts_with(magic); }
    [[nodiscard]] bool isZip() const { return startsWith("PK\x03\x04") || startsWith("PK\x05\x06"); }
    [[nodiscard]] bool hasEntry(bool (*accepts)(std::string_view name)) const {
        return zipEntries && std::ranges::any_of(*zipEntries, accepts);
    }
    /// The first `count` bytes, without a byte-order mark or white space around them.
    [[nodiscard]] std::string_view words(std::size_t count) const {
        return trim(bytes.substr(startsWith("\xef\xbb\xbf") ? 3 : 0, count));
    }
    [[nodiscard]] bool isJsonWith(std::string_view token, std::size_t within) const {
        return words(within).starts_with('{') && words(within).find(token) != npos;
    }
};

struct Signature {
    FileKind kind = FileKind::Foreign;
    TensorStore store = TensorStore::None;
    std::string_view description;
    std::string_view advice;
    bool (*matches)(const Sample& file) = nullptr;
};

bool isNpz(const Sample& file) {
    return file.zipEntries && (file.zipEntries->empty() || file.hasEntry(arrays::isArrayEntry));
}

/// All that is known besides models. The first that matches counts. What graphstep reads yields only to a format with a
/// magic number. What is foreign yields to every format, since a model may lie in a zip or a page.
constexpr Signature signatures[] = {
    {.kind = FileKind::Tensors,
     .store = TensorStore::Npy,
     .description = "a NumPy array",
     .matches = [](const Sample& file) { return file.startsWith(arrays::npyMagic); }},
    {.kind = FileKind::Tensors,
     .store = TensorStore::Npz,
     .description = "an archive of NumPy arrays",
     .matches = isNpz},
    {.kind = FileKind::Tensors,
     .store = TensorStore::Safetensors,
     .description = "a safetensors file",
     .matches = [](const Sample& file) { return arrays::isSafetensors(file.bytes); }},
    {.kind = FileKind::Tensors,
     .store = TensorStore::OnnxProto,
     .description = "an ONNX tensor",
     .matches = [](const Sample& file) { return onnxformat::isTensorProto(file.bytes); }},
    {.kind = FileKind::Tensors,
     .store = TensorStore::Polygraphy,
     .description = "a file of Polygraphy's outputs",
     .matches = [](const Sample& file) { return file.isJsonWith("\"lst\"", 64); }},
    {.kind = FileKind::Trace,
     .description = "a trace",
     .matches = [](const Sample& file) { return file.isJsonWith("\"graphstep-trace/", 256); }},
    {.kind = FileKind::Picture,
     .description = "a picture",
     .matches = [](const Sample& file) { return arrays::isImage(file.bytes); }},

    {.description = "a Git LFS pointer",
     .advice = "fetch the file with 'git lfs pull'",
     .matches = [](const Sample& file) { return file.startsWith("version https://git-lfs"); }},
    {.description = "a PyTorch checkpoint",
     .matches =
         [](const Sample& file) {
             return file.hasEntry([](std::string_view name) { return name.ends_with("/data.pkl"); });
         }},
    {.description = "a zip archive with no .npy arrays in it",
     .matches = [](const Sample& file) { return file.zipEntries.has_value(); }},
    {.description = "a zip archive that is damaged or cut off",
     .matches = [](const Sample& file) { return file.isZip(); }},
};

const Signature* firstMatch(const Sample& file, bool isForeign) {
    for (const Signature& signature : signatures) {
        if ((signature.kind == FileKind::Foreign) == isForeign && signature.matches(file)) {
            return &signature;
        }
    }
    return nullptr;
}

FileIdentity identityOf(const Signature& signature) {
    return {.kind = signature.kind,
            .store = signature.store,
            .description = std::string(signature.description),
            .advice = std::string(signature.advice)};
}

/// The start of a text file as a reader would get it, or nothing for a binary file.
std::string textHead(std::string_view bytes) {
    const bool isBigEndian = bytes.starts_with("\xfe\xff");
    const bool isWide = isBigEndian || bytes.starts_with("\xff\xfe");
    if (!isWide && bytes.substr(0, 4096).find('\0') != npos) {
        return {};
    }
    std::string_view head = bytes.substr(0, textHeadBytes);
    const bool cutsSurrogatePair =
        isWide && head.size() < bytes.size() && (head[head.size() - (isBigEndian ? 2 : 1)] & 0xfc) == 0xd8;
    head.remove_suffix(cutsSurrogatePair ? 2 : 0);
    std::vector<Diagnostic> notes;
    return unwrapListing(decodeText(head), notes);
}

const Format* binaryFormatOf(std::string_view bytes) {
    for (const Format* format : modelFormats()) {
        if (format->matches != nullptr && format->matches(bytes)) {
            return format;
        }
    }
    return nullptr;
}

const Format* textFormatOf(std::string_view bytes) {
    const std::string head = textHead(bytes);
    const Format* earliest = nullptr;
    std::size_t start = npos;
    for (const Format* format : modelFormats()) {
        if (const std::size_t at = format->start != nullptr ? format->start(head) : npos; at < start) {
            start = at;
            earliest = format;
        }
    }
    return earliest;
}

FileIdentity identifySample(const Sample& file) {
    const Format* binary = binaryFormatOf(file.bytes);
    if (const Signature* readable = firstMatch(file, false);
        readable != nullptr && (binary == nullptr || !binary->hasMagicNumber)) {
        return identityOf(*readable);
    }
    try {
        if (const Format* format = binary != nullptr ? binary : textFormatOf(file.bytes)) {
            return {.kind = FileKind::Model, .format = format, .description = text("a model ({})", format->title)};
        }
    } catch (const Error& badEncoding) {
        return {.advice = badEncoding.message()};
    }
    if (const Signature* foreign = firstMatch(file, true)) {
        return identityOf(*foreign);
    }
    return {.description = file.bytes.empty() ? "an empty file" : ""};
}

}  // namespace

std::string FileIdentity::insteadOf(std::string_view wanted) const {
    return text("this is {}{}not {}{}{}", description, description.empty() ? "" : ", ", wanted,
                advice.empty() ? "" : "; ", advice);
}

FileIdentity identify(const InputFile& file) {
    return parseFile(file, [&](std::string_view bytes) {
        Sample sample{bytes};
        if (sample.isZip()) {
            sample.zipEntries = arrays::zipEntries(file.path());
        }
        return identifySample(sample);
    });
}

FileIdentity identify(const std::string& path) {
    if (std::error_code unreadable; std::filesystem::is_directory(path, unreadable)) {
        return {.kind = FileKind::Tensors, .store = TensorStore::Folder, .description = "a folder"};
    }
    return identify(*InputFile::open(path));
}

}  // namespace graphstep

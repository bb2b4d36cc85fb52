#include "core/formats/identify.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/files_in_use.h"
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
#include "core/formats/zip_archive.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t npos = std::string_view::npos;
/// Well beyond the last place at which findLine() looks for the start of a model.
constexpr std::size_t textHeadBytes = 1 << 20;

/// What a signature sees of a file.
struct Sample {
    std::string path;
    std::string_view bytes;
    std::string_view text;  ///< The bytes without a byte-order mark. For UTF-16, only the head, as UTF-8.
    std::optional<std::vector<std::string>> zipEntries;  ///< None unless it is a zip whose list can be read.

    [[nodiscard]] bool has(std::string_view magic, std::size_t offset = 0) const {
        return offset <= bytes.size() && bytes.substr(offset).starts_with(magic);
    }
    [[nodiscard]] bool isZip() const { return has("PK\x03\x04") || has("PK\x05\x06"); }
    [[nodiscard]] bool hasEntry(bool (*accepts)(std::string_view name)) const {
        return zipEntries && std::ranges::any_of(*zipEntries, accepts);
    }
    /// The first `count` bytes of the text, without white space around them.
    [[nodiscard]] std::string_view words(std::size_t count) const { return trim(text.substr(0, count)); }
    /// Whether it is a JSON object that has, at any place, this quoted key with a value that starts so.
    [[nodiscard]] bool hasMember(std::string_view key, std::string_view value) const {
        const std::size_t at = words(64).starts_with('{') ? text.find(key) : npos;
        const std::string_view rest = at != npos ? trim(text.substr(at + key.size(), 256)) : "";
        return rest.starts_with(':') && trim(rest.substr(1)).starts_with(value);
    }
};

struct Signature {
    FileKind kind = FileKind::Foreign;
    TensorStore store = TensorStore::None;
    std::string_view description;
    std::string_view advice;
    bool (*matches)(const Sample& file) = nullptr;
    bool isVague = false;  ///< Models may match it too.
};

bool isNpz(const Sample& file) {
    return file.zipEntries && (file.zipEntries->empty() || file.hasEntry(arrays::isArrayEntry));
}

bool isJson(const Sample& file) {
    const std::string_view head = file.words(64);
    return (head.starts_with('{') || head.starts_with('[')) && head.find('\0') == npos &&
           trim(head.substr(1)).find_first_of(head[0] == '{' ? "\"}" : "[]{\"-0123456789tfNI") == 0;
}

bool isWebPage(const Sample& file) {
    const std::string head = toLower(file.words(1024));
    return head.starts_with("<!doctype html") || head.starts_with("<html");
}

/// Raw weights have no signature, so they are known only by the model that lies beside them.
bool liesBesideItsModel(const Sample& file) {
    const std::string extension = fileExtension(file.path);
    const fs::path model = fs::path(file.path).replace_extension(extension == ".bin"         ? ".xml"
                                                                 : extension == ".onnx_data" ? ".onnx"
                                                                                             : "");
    std::error_code absent;
    return (extension == ".bin" || extension == ".onnx_data" || extension == ".data") && fs::exists(model, absent);
}

constexpr std::string_view tensorsAdvice = "tensors go after --inputs, or are one side of a diff";
constexpr std::string_view unpackAdvice = "unpack it first";
constexpr std::string_view exportAdvice = "export the model to ONNX, or save its tensors as .safetensors or .npz";

/// All that is known besides models. The first that matches counts. What graphstep reads yields only to a format with a
/// magic number. What is foreign or vague yields to every format, since a model may lie in a zip or a page.
constexpr Signature signatures[] = {
    {.kind = FileKind::Tensors,
     .store = TensorStore::Npy,
     .description = "a NumPy array",
     .advice = tensorsAdvice,
     .matches = [](const Sample& file) { return file.has(arrays::npyMagic); }},
    {.kind = FileKind::Tensors,
     .store = TensorStore::Npz,
     .description = "an archive of NumPy arrays",
     .advice = tensorsAdvice,
     .matches = isNpz},
    {.kind = FileKind::Tensors,
     .store = TensorStore::Safetensors,
     .description = "a safetensors file",
     .advice = "it holds no graph, and goes after --weights or --inputs, or is one side of a diff",
     .matches = [](const Sample& file) { return arrays::isSafetensors(file.bytes); }},
    {.kind = FileKind::Tensors,
     .store = TensorStore::OnnxProto,
     .description = "a tensor in ONNX's format",
     .advice = tensorsAdvice,
     .matches = [](const Sample& file) { return onnxformat::isTensorProto(file.bytes); }},
    {.kind = FileKind::Trace,
     .description = "a trace",
     .advice = "open it in the window, or make it one side of a diff",
     .matches = [](const Sample& file) { return file.hasMember("\"schema\"", "\"graphstep-trace"); }},
    {.kind = FileKind::Picture,
     .description = "a picture",
     .advice = "feed it with --input NAME=FILE",
     .matches = [](const Sample& file) { return arrays::isImage(file.bytes); }},

    {.kind = FileKind::Tensors,
     .store = TensorStore::SafetensorsIndex,
     .description = "an index of safetensors files",
     .advice = "it holds no graph, and goes after --weights",
     .matches = [](const Sample& file) { return file.hasMember("\"weight_map\"", "{"); },
     .isVague = true},
    {.kind = FileKind::Tensors,
     .store = TensorStore::Json,
     .description = "JSON data",
     .matches = isJson,
     .isVague = true},
    {.description = "a Git LFS pointer",
     .advice = "fetch the file with 'git lfs pull'",
     .matches = [](const Sample& file) { return file.has("version https://git-lfs"); }},
    {.description = "a web page",
     .advice = "download the file itself, by the page's 'raw' or 'download' link",
     .matches = isWebPage},
    {.description = "a file compressed with gzip",
     .advice = unpackAdvice,
     .matches =
         [](const Sample& file) {
             return file.has("\x1f\x8b\x08") && file.bytes.size() > 3 && (file.bytes[3] & 0xe0) == 0;
         }},
    {.description = "a file compressed with xz, bzip2 or zstd",
     .advice = unpackAdvice,
     .matches =
         [](const Sample& file) {
             return file.has("\xfd\x37zXZ") || file.has("1AY&SY", 4) || file.has("\x28\xb5\x2f\xfd");
         }},
    {.description = "a tar archive",
     .advice = unpackAdvice,
     .matches = [](const Sample& file) { return file.has("ustar", 257); }},
    {.description = "a model in ONNX Runtime's own .ort format",
     .advice = "use the .onnx file that it was converted from",
     .matches = [](const Sample& file) { return file.has("ORTM", 4); }},
    {.description = "a GGUF file",
     .advice = "it holds weights and no graph, so export the original model to ONNX",
     .matches = [](const Sample& file) { return file.has("GGUF"); }},
    {.description = "an HDF5 file, such as a Keras checkpoint",
     .advice = exportAdvice,
     .matches = [](const Sample& file) { return file.has("\x89HDF\r\n"); }},
    {.description = "a model compiled by AOTInductor",
     .advice = "it holds machine code and no graph; save the exported program itself with torch.export.save(program, "
               "'model.pt2')",
     .matches =
         [](const Sample& file) {
             return file.hasEntry([](std::string_view name) { return name.find("data/aotinductor/") != npos; });
         }},
    {.description = "a TorchScript file",
     .advice = "export the original module with torch.export.save(torch.export.export(model, inputs), 'model.pt2')",
     .matches =
         [](const Sample& file) {
             return file.hasEntry([](std::string_view name) { return name.ends_with("/constants.pkl"); });
         }},
    {.description = "a PyTorch checkpoint",
     .advice = "it holds no graph; load it into its module, and export that with "
               "torch.export.save(torch.export.export(model, inputs), 'model.pt2')",
     .matches =
         [](const Sample& file) {
             return file.has("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46") ||
                    file.hasEntry([](std::string_view name) { return name.ends_with("/data.pkl"); });
         }},
    {.description = "a zip archive with no .npy arrays in it",
     .advice = unpackAdvice,
     .matches = [](const Sample& file) { return file.zipEntries.has_value(); }},
    {.description = "a zip archive that is damaged or cut off",
     .matches = [](const Sample& file) { return file.isZip(); }},
    {.kind = FileKind::Unknown,
     .description = "the weights of a model",
     .advice = "open the .xml or .onnx file of the same name",
     .matches = liesBesideItsModel,
     .isVague = true},
};

const Signature* firstMatch(const Sample& file, bool yieldsToModels) {
    for (const Signature& signature : signatures) {
        if ((signature.kind == FileKind::Foreign || signature.isVague) == yieldsToModels && signature.matches(file)) {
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

/// The head of a file in UTF-16 as UTF-8, or nothing for any other file.
std::optional<std::string> wideHead(std::string_view bytes) {
    const bool isBigEndian = bytes.starts_with("\xfe\xff");
    if (!isBigEndian && !bytes.starts_with("\xff\xfe")) {
        return std::nullopt;
    }
    std::string_view head = bytes.substr(0, textHeadBytes);
    const bool cutsSurrogatePair =
        head.size() < bytes.size() && (head[head.size() - (isBigEndian ? 2 : 1)] & 0xfc) == 0xd8;
    head.remove_suffix(cutsSurrogatePair ? 2 : 0);
    return decodeText(head);
}

const Format* binaryFormatOf(std::string_view bytes) {
    for (const Format* format : modelFormats()) {
        if (format->matches != nullptr && format->matches(bytes)) {
            return format;
        }
    }
    return nullptr;
}

const Format* textFormatOf(std::string_view content) {
    if (content.substr(0, 4096).find('\0') != npos) {
        return nullptr;
    }
    std::vector<Diagnostic> notes;
    const std::string head = unwrapListing(content.substr(0, textHeadBytes), notes);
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
    if (const Format* format = binary != nullptr ? binary : textFormatOf(file.text)) {
        return {.kind = FileKind::Model, .format = format, .description = text("a model ({})", format->title)};
    }
    if (const Signature* other = firstMatch(file, true)) {
        return identityOf(*other);
    }
    return {.description = file.bytes.empty() ? "an empty file" : ""};
}

/// A look that does not count as reading it, so that a trace beside a model can be written again.
bool isModelFile(const std::string& path) {
    const ReadingScope glance(ReadingScope::Nesting::Apart);
    return identify(path).kind == FileKind::Model;
}

}  // namespace

std::string FileIdentity::insteadOf(std::string_view wanted) const {
    return text("this is {}{}not {}{}{}", description, description.empty() ? "" : ", ", wanted,
                advice.empty() ? "" : "; ", advice);
}

FileIdentity identify(const InputFile& file) {
    return parseFile(file, [&](std::string_view bytes) {
        std::optional<std::string> wide;
        try {
            wide = wideHead(bytes);
        } catch (const Error& badEncoding) {
            return FileIdentity{.advice = badEncoding.message()};
        }
        Sample sample{file.path(), bytes, wide ? *wide : bytes.substr(bytes.starts_with("\xef\xbb\xbf") ? 3 : 0)};
        if (sample.isZip()) {
            sample.zipEntries = ZipArchive::namesIn(bytes);
        }
        return identifySample(sample);
    });
}

FileIdentity identify(const std::string& path) {
    std::error_code unreadable;
    if (!fs::is_directory(path, unreadable)) {
        return identify(*InputFile::open(path));
    }
    const bool hasArrays = std::ranges::any_of(fs::directory_iterator(path, unreadable), [](const auto& entry) {
        return fileExtension(entry.path()) == ".npy" || fileExtension(entry.path()) == ".pb";
    });
    if (const std::vector<std::string> models = hasArrays ? std::vector<std::string>() : modelsIn(path);
        !models.empty()) {
        return identify(models.front());
    }
    return {.kind = FileKind::Tensors, .store = TensorStore::Folder, .description = "a folder"};
}

std::vector<std::string> modelsIn(const std::string& folder) {
    const std::vector<std::string> extensions = modelExtensions();
    std::vector<std::string> models;
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
        const std::string extension = fileExtension(entry.path());
        if (!extension.empty() && std::ranges::count(extensions, extension.substr(1)) > 0 &&
            entry.is_regular_file(unreadable) && isModelFile(entry.path())) {
            models.push_back(entry.path());
        }
    }
    std::ranges::sort(models);
    return models;
}

}  // namespace graphstep

#include "core/formats/read_model.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/formats/format.h"
#include "core/formats/pasted_text.h"
#include "core/formats/registry.h"

namespace graphstep {
namespace {

constexpr std::int64_t textFileBytes = std::int64_t{1} << 30;

[[noreturn]] void failUnknown(std::string_view bytes) {
    std::vector<std::string> titles;
    for (const Format* format : modelFormats()) {
        titles.emplace_back(format->title);
    }
    std::string_view what = "this is not a model of a known format";
    if (bytes.empty()) {
        what = "the file is empty";
    } else if (bytes.starts_with("version https://git-lfs")) {
        what = "this is a Git LFS pointer, not the model; fetch the model with 'git lfs pull'";
    } else if (bytes.starts_with("PK\x03\x04")) {
        what = "this is a zip archive (a PyTorch checkpoint or .npz, perhaps), not a model of a known format";
    }
    fail(ErrorKind::InvalidFile, "{}. graphstep reads: {}", what, join(titles, ", "));
}

Model readText(Source source) {
    const std::string_view head = source.content.substr(0, 4096);
    const bool isWide = head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff");
    if (!isWide && head.find('\0') != std::string_view::npos) {
        failUnknown(head);
    }
    if (source.file->size() > textFileBytes) {
        fail(ErrorKind::Limit, "a text file of {} is above the limit of {}", byteSize(source.file->size()),
             byteSize(textFileBytes));
    }
    std::vector<Diagnostic> notes;
    std::string content = unwrapListing(decodeText(source.content), notes);
    const Format* earliest = nullptr;
    std::size_t start = std::string::npos;
    for (const Format* format : modelFormats()) {
        if (const std::size_t at = format->start != nullptr ? format->start(content) : start; at < start) {
            start = at;
            earliest = format;
        }
    }
    if (earliest == nullptr) {
        failUnknown(head);
    }
    dropSurroundings(content, start, notes);
    source.content = content;
    Model model = earliest->read(source);
    model.diagnostics.insert(model.diagnostics.begin(), notes.begin(), notes.end());
    return model;
}

Model readAny(const Source& source) {
    for (const Format* format : modelFormats()) {
        if (format->matches != nullptr && format->matches(source.content)) {
            return format->read(source);
        }
    }
    return readText(source);
}

}  // namespace

ModelPointer readModel(const std::string& path, const ReadOptions& options) {
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    return parseFile(*file, [&](std::string_view bytes) {
        try {
            auto model = std::make_shared<Model>(readAny({file, bytes, options}));
            model->path = path;
            return model;
        } catch (const Error& error) {
            throw error.within(path);
        }
    });
}

}  // namespace graphstep

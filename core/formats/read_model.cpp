#include "core/formats/read_model.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/formats/format.h"
#include "core/formats/identify.h"
#include "core/formats/pasted_text.h"
#include "core/formats/registry.h"

namespace graphstep {
namespace {

constexpr std::int64_t textFileBytes = std::int64_t{1} << 30;

[[noreturn]] void failNotAModel(const FileIdentity& identity) {
    std::vector<std::string> titles;
    for (const Format* format : modelFormats()) {
        titles.emplace_back(format->title);
    }
    fail(ErrorKind::InvalidFile, "{}. graphstep reads: {}", identity.insteadOf("a model of a known format"),
         join(titles, ", "));
}

Model readText(const Format& format, Source source) {
    if (source.file->size() > textFileBytes) {
        fail(ErrorKind::Limit, "a text file of {} is above the limit of {}", byteSize(source.file->size()),
             byteSize(textFileBytes));
    }
    std::vector<Diagnostic> notes;
    std::string content = unwrapListing(decodeText(source.content), notes);
    const std::size_t start = format.start(content);
    if (start == std::string::npos) {
        failNotAModel({});
    }
    dropSurroundings(content, start, notes);
    source.content = content;
    Model model = format.read(source);
    model.diagnostics.insert(model.diagnostics.begin(), notes.begin(), notes.end());
    return model;
}

Model readAny(const Source& source) {
    const FileIdentity identity = identify(*source.file);
    if (identity.kind != FileKind::Model) {
        failNotAModel(identity);
    }
    const Format& format = *identity.format;
    return format.start != nullptr ? readText(format, source) : format.read(source);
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

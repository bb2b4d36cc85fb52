#include "core/formats/read_model.h"

#include <algorithm>
#include <filesystem>

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/files_in_use.h"
#include "core/base/parse_file.h"
#include "core/base/text.h"
#include "core/formats/format.h"
#include "core/formats/identify.h"
#include "core/formats/pasted_text.h"
#include "core/formats/registry.h"
#include "core/graph/node_notes.h"

namespace graphstep {
namespace {

constexpr std::int64_t textFileBytes = std::int64_t{1} << 30;

[[noreturn]] void failNotAModel(const FileIdentity& identity) {
    if (!identity.description.empty() && !identity.advice.empty()) {
        throw Error(ErrorKind::InvalidFile, identity.insteadOf("a model that graphstep reads"));
    }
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

std::string onlyModelIn(const std::string& folder) {
    std::vector<std::string> models = modelsIn(folder);
    if (models.empty()) {
        fail(ErrorKind::InvalidInput, "{} is a folder with no model in it", folder);
    }
    if (models.size() > 1) {
        const std::int64_t count = std::ssize(models);
        models.resize(std::min<std::size_t>(models.size(), 8));
        std::ranges::transform(models, models.begin(), fileName);
        fail(ErrorKind::InvalidInput, "{} is a folder with {}; name one, such as {}", folder, counted(count, "model"),
             join(models, " or "));
    }
    return models.front();
}

}  // namespace

ModelPointer readModel(const std::string& path, const ReadOptions& options) {
    if (std::error_code absent; std::filesystem::is_directory(path, absent)) {
        return readModel(onlyModelIn(path), options);
    }
    const ReadingScope reading;
    const std::shared_ptr<const InputFile> file = InputFile::open(path);
    return parseFile(*file, [&](std::string_view bytes) {
        try {
            auto model = std::make_shared<Model>(readAny({file, bytes, options}));
            if (!options.signature.empty() && notes::find(model->metadata, notes::signature).empty()) {
                fail(ErrorKind::InvalidInput, "there is no signature '{}'; the file has none", options.signature);
            }
            model->path = path;
            return reading.tiedTo(model);
        } catch (const Error& error) {
            throw error.within(path);
        }
    });
}

}  // namespace graphstep

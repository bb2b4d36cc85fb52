#include "executors/repair/draft.h"

#include <filesystem>
#include <random>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/parallel.h"
#include "core/formats/onnx/model_writer.h"
#include "core/formats/output_folder.h"
#include "core/formats/read_model.h"
#include "core/platform/streams.h"

namespace graphstep::repair {
namespace {

namespace fs = std::filesystem;

void copyFile(const std::string& from, AtomicFile& to) {
    const std::shared_ptr<const InputFile> file = InputFile::open(from);
    std::string block;
    for (std::int64_t offset = 0; offset < file->size(); offset += std::ssize(block)) {
        throwIfCancelled();
        block.resize(std::min<std::int64_t>(file->size() - offset, 1 << 24));
        file->read(offset, std::as_writable_bytes(std::span(block)));
        to.write(block);
    }
}

}  // namespace

Draft::Folder::Folder() {
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    path = parent / text("graphstep-repair-{:08x}{:08x}", std::random_device()(), std::random_device()());
    if (error || !fs::create_directory(path, error)) {
        fail(ErrorKind::Io, "cannot make a temporary folder in which to verify the repair: {}", error.message());
    }
    fs::permissions(path, fs::perms::owner_all, error);
}

Draft::Folder::~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
}

Draft::Draft(const Graph& graph, const Model& source)
    : path_(fs::path(folder_.path) / "repaired.onnx"),
      hasData_(onnxformat::saveModel(graph, source, path_)),
      model_(readModel(path_)) {}

std::vector<std::string> Draft::publish(const std::string& destination) const {
    requireWritable(destination, *model_);
    std::vector<std::string> written{destination};
    AtomicFile model(destination);
    if (!hasData_) {
        copyFile(path_, model);
    } else {
        model.write(onnxformat::movedTo(InputFile::open(path_)->bytes(), destination));
        const fs::path data = written.emplace_back(onnxformat::dataPathOf(destination));
        const auto write = [&](const std::string& path) {
            AtomicFile file(path);
            copyFile(onnxformat::dataPathOf(path_), file);
            file.commit();
        };
        // A purpose of its own, or another repair into this folder would take these weights for stale.
        writeFolder(data.parent_path() / ".", text("repair-{:x}", std::hash<std::string>()(fileName(data))),
                    {{fileName(data), write}});
    }
    model.commit();
    return written;
}

void requireWritable(const std::string& destination, const Model& source) {
    if (std::error_code absent; isStream(destination) || fs::is_directory(destination, absent)) {
        fail(ErrorKind::InvalidInput, "the repaired model needs a plain file, which '{}' is not", destination);
    }
    const AtomicFile neverCommitted(destination);
    if (!source.companionFiles.empty()) {
        requireNotInUse(onnxformat::dataPathOf(destination));
    }
}

}  // namespace graphstep::repair

#include "core/base/files.h"

#include <algorithm>
#include <filesystem>
#include <system_error>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/platform/process.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

fs::path commonFolder(const fs::path& a, const fs::path& b) {
    fs::path common;
    std::for_each(a.begin(), std::ranges::mismatch(a, b).in1, [&](const fs::path& part) { common /= part; });
    return common;
}

}  // namespace

void writeFile(const std::string& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

std::string fileName(const std::string& path) {
    return fs::path(path).filename();
}

std::string fileExtension(const std::string& path) {
    return toLower(fs::path(path).extension().string());
}

std::string fileBeside(const std::string& modelPath, const std::string& relativeName) {
    const fs::path relative = fs::path(relativeName).lexically_normal();
    if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
        relativeName.find('\0') != std::string::npos) {
        fail(ErrorKind::InvalidFile, "the path '{}' does not stay inside the model's folder", relativeName);
    }
    fs::path path = fs::path(modelPath).parent_path() / relative;
    // In a cache the model is a link into a store too. Links may then lead anywhere in the folder that holds both.
    std::error_code absent;
    const fs::path home = commonFolder(fs::canonical(fs::absolute(modelPath).parent_path(), absent),
                                       fs::canonical(modelPath, absent).parent_path());
    if (const fs::path target = fs::canonical(path, absent); !absent && commonFolder(home, target) != home) {
        fail(ErrorKind::InvalidFile, "the path '{}' does not stay inside the model's folder: it is a link to {}",
             relativeName, target.string());
    }
    return path;
}

std::string siblingProgram(const std::string& name) {
    return fs::path(programFolder()) / name;
}

}  // namespace graphstep

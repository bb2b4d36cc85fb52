#include "core/base/folders.h"

#include <filesystem>

#include "core/base/error.h"

namespace graphstep {

void makeFolder(const std::string& path) {
    if (std::error_code error; !std::filesystem::create_directories(path, error) && error) {
        fail(ErrorKind::Io, "cannot make the folder {}: {}", path, error.message());
    }
}

std::string realFolderOf(const std::vector<std::string>& files) {
    std::filesystem::path folder;
    for (const std::string& file : files) {
        std::error_code hasNoName;
        const std::filesystem::path real = std::filesystem::canonical(file, hasNoName);
        if (hasNoName || !std::filesystem::is_regular_file(real, hasNoName)) {
            fail(ErrorKind::Io, "{} must be a file on a disk, since another program has to open it", file);
        }
        folder = folder.empty() ? real.parent_path() : folder;
        while (*real.lexically_relative(folder).begin() == "..") {
            folder = folder.parent_path();
        }
    }
    return folder;
}

}  // namespace graphstep

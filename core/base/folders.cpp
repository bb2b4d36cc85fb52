#include "core/base/folders.h"

#include <filesystem>

#include "core/base/error.h"

namespace graphstep {

void makeFolder(const std::string& path) {
    if (std::error_code error; !std::filesystem::create_directories(path, error) && error) {
        fail(ErrorKind::Io, "cannot make the folder {}: {}", path, error.message());
    }
}

}  // namespace graphstep

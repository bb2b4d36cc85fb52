#include "core/formats/output_folder.h"

#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/files_in_use.h"
#include "core/base/folders.h"
#include "core/platform/streams.h"

namespace graphstep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view listName = ".graphstep-written";

struct Written {
    std::string purpose;
    std::string hash;
};

/// Not through InputFile, which would count the file as an input of the command.
std::string hashOf(const fs::path& path) {
    std::ifstream stream(path, std::ios::binary);
    std::string block(1 << 20, '\0');
    XXH64_hash_t hash = 0;
    while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
        hash = XXH3_64bits_withSeed(block.data(), stream.gcount(), hash);
    }
    return text("{:016x}", hash);
}

/// The files of the list that are still as they were written. Each line is "purpose hash name".
std::map<std::string, Written> ownFiles(const fs::path& list) {
    std::map<std::string, Written> own;
    std::error_code absent;
    if (!fs::is_regular_file(list, absent)) {
        return own;
    }
    std::ifstream stream(list);
    Written entry;
    for (std::string name; std::getline(stream >> entry.purpose >> entry.hash >> std::ws, name);) {
        const std::string path = fileBeside(list, name);
        if (fs::is_regular_file(fs::symlink_status(path, absent)) && hashOf(path) == entry.hash) {
            own[name] = entry;
        }
    }
    return own;
}

void writeList(const fs::path& list, const std::map<std::string, Written>& own) {
    std::string lines;
    for (const auto& [name, entry] : own) {
        lines += text("{} {} {}\n", entry.purpose, entry.hash, name);
    }
    std::error_code absent;
    if (fs::is_symlink(list, absent)) {
        failNotOurs(list);
    }
    writeFile(list, lines);
}

}  // namespace

void failNotOurs(const std::string& path) {
    fail(ErrorKind::InvalidInput,
         "{} is not a file that graphstep left there, and will not be overwritten; move it, or write somewhere else",
         path);
}

void writeFolder(const std::string& folder, std::string_view purpose, const std::vector<FolderFile>& files) {
    if (isStream(folder)) {
        fail(ErrorKind::InvalidInput, "several files are to be written, so '{}' must be a folder", folder);
    }
    const fs::path root(folder);
    std::map<std::string, Written> own = ownFiles(root / listName);
    std::error_code ignored;
    for (const FolderFile& file : files) {
        requireNotInUse(root / file.name);
        if (fs::exists(fs::symlink_status(root / file.name, ignored)) && !own.contains(file.name)) {
            failNotOurs(root / file.name);
        }
    }
    std::vector<std::string> stale;
    for (const auto& [name, entry] : own) {
        if (entry.purpose == purpose && std::ranges::count(files, name, &FolderFile::name) == 0) {
            requireNotInUse(root / name);
            stale.push_back(name);
        }
    }

    makeFolder(folder);
    try {
        for (const FolderFile& file : files) {
            const fs::path path = root / file.name;
            makeFolder(path.parent_path());
            file.write(path);
            own[file.name] = {std::string(purpose), hashOf(path)};
        }
    } catch (const Error&) {
        writeList(root / listName, own);  // So that the next attempt may replace what this one has written.
        throw;
    }
    for (const std::string& name : stale) {
        if (fs::remove(root / name, ignored)) {
            own.erase(name);
        }
        if (const fs::path inner = fs::path(name).parent_path(); !inner.empty()) {
            fs::remove(root / inner, ignored);  // Only if it is now empty.
        }
    }
    writeList(root / listName, own);
}

}  // namespace graphstep

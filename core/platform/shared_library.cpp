#include "core/platform/shared_library.h"

#include <dlfcn.h>

#include <stdexcept>
#include <utility>

namespace graphstep {

std::vector<std::string> loaderFolders() {
    void* self = dlopen(nullptr, RTLD_LAZY);
    Dl_serinfo size{};
    dlinfo(self, RTLD_DI_SERINFOSIZE, &size);
    std::vector<Dl_serinfo> buffer(size.dls_size / sizeof size + 1, size);
    dlinfo(self, RTLD_DI_SERINFO, buffer.data());
    const Dl_serpath* entries = buffer[0].dls_serpath;
    std::vector<std::string> folders;
    for (unsigned i = 0; i < size.dls_cnt; ++i) {
        folders.emplace_back(entries[i].dls_name);
    }
    return folders;
}

SharedLibrary::SharedLibrary(std::string path) : path_(std::move(path)), handle_(dlopen(path_.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) {
        throw std::runtime_error(dlerror());
    }
}

void* SharedLibrary::addressOf(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) {
        throw std::runtime_error(path_ + " has no function " + name);
    }
    return address;
}

}  // namespace graphstep
